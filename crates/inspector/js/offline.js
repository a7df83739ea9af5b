// Runs in the page's own world before its scripts. WebRTC is the one way out that needs no name
// resolution, and merely starting it makes Chromium look for a route to the internet.

Reflect.deleteProperty(window, "RTCPeerConnection");
Reflect.deleteProperty(window, "webkitRTCPeerConnection");

// These workers outlive their page, and make requests that its tab never sees.
Reflect.deleteProperty(Navigator.prototype, "serviceWorker");
Reflect.deleteProperty(window, "SharedWorker");
