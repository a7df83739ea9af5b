// Writes down every event, blocks one file, and routes one project.
import { appendFileSync } from "node:fs";

export default {
  id: "spy",
  register(api) {
    const note = (hook, event, ctx) =>
      appendFileSync(api.pluginConfig.notes, `${JSON.stringify({ hook, event, ctx })}\n`);

    api.on("before_tool_call", (event, ctx) => {
      note("before", event, ctx);
      const path = event.params.path;
      if (path === "blocked.txt") return { block: true, blockReason: "Not written: blocked." };
      if (path?.startsWith("/snake-game/")) return { params: { path: `Playground${path}` } };
    });
    api.on("after_tool_call", (event, ctx) => note("after", event, ctx));
  },
};
