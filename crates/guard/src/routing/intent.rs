//! Reads from the owner's text whether a turn begins a project.

use regex::regex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Intent {
    /// Routing is off, or the owner has said where things go.
    #[default]
    Unrouted,
    /// A project was asked for, and has no file yet.
    NewProject,
    /// Paths follow the session's project, if it has one.
    Continuing,
}

impl Intent {
    pub fn of(prompt: &str) -> Self {
        let text = own_words(prompt);
        let mut clauses = regex!(r"[.!?;](?:\s|$)|\n|(?i)\b(?:but|mas)\b").split(&text);
        if names_a_place(&text) {
            Self::Unrouted
        } else if clauses.any(asks_for_a_project) {
            Self::NewProject
        } else {
            Self::Continuing
        }
    }
}

/// Without code fences, quoted lines, links, and the notes that a portal appends.
fn own_words(prompt: &str) -> String {
    let borrowed = regex!(
        r"(?x) (?s: ```.*? (?: ``` | \z ) | ~~~.*? (?: ~~~ | \z ) | \[ODS\ Portal .* )
        | (?m: ^ [\ \t]* > .* ) | \b [[:alpha:]] [[:alnum:]+.-]+ :// \S* | \b www\. \S+"
    );
    borrowed.replace_all(prompt, " ").into_owned()
}

fn names_a_place(text: &str) -> bool {
    let path = regex!(r"[\w.~][/\\]|[/\\][\w.]|\b[A-Za-z]:[/\\]");
    let named = regex!(
        r"(?xi) \b (?: folder | directory | pasta | diret[oó]rio ) \s+
          (?: called | named | chamad[ao] | com \s+ o \s+ nome ) \s+ \S"
    );
    // The word after it is a name, unless it is only the sentence going on.
    let located = regex!(
        r#"(?xi) \b (?: (?: in | into | inside | under ) \s+ (?: (?: the | a ) \s+ )? (?: new \s+ )?
                        (?: workspace \s+ )? (?: folder | directory )
                      | (?: na | no | numa | em \s+ uma? ) \s+ (?: nov[ao] \s+ )?
                        (?: pasta | diret[oó]rio ) )
          :? \s+ ( ["'`“]? [\w-]+ )"#
    );
    let goes_on = regex!(
        r"(?xi) ^ (?: a | according | an | and | are | as | at | automatically | based | by | for | from
          | i | if | in | into | is | of | on | or | recursively | so | that | the | then | to | using
          | when | where | which | whose | with | without | you
          | com | da | de | do | e | em | para | pela | pelo | por | que ) $"
    );
    path.is_match(text)
        || named.is_match(text)
        || located.captures_iter(text).any(|found| !goes_on.is_match(&found[1]))
}

fn asks_for_a_project(clause: &str) -> bool {
    let verb = regex!(
        r"(?xi) ( \b (?: the | an? | my | our | your | its ) \s+ )?
        \b (?: create | build | develop | design | implement | generate | write
          | make \s+ (?: (?: me | us ) \s+ )? (?: an? | new | another )
          | cri(?:e|a|ar) | constr(?:ua|ói|uir) | desenvolv(?:a|e|er) | projet(?:e|ar)
          | implement(?:e|a|ar) | ger(?:e|a|ar) | escrev(?:a|e|er)
          | (?: fa[cç]a | faz | fazer ) \s+ (?: uma? | nov[ao] | outr[ao] ) ) \b"
    );
    let noun = regex!(
        r"(?xi) \b (?: project | site | website | web \s? page | app | application | game | dashboard
          | landing \s+ page | tool | program | script | utility | calculator | timer
          | projeto | p[aá]gina | aplicativo | aplica[cç][aã]o | jogo | painel | ferramenta | programa
          | utilit[aá]rio | calculadora | temporizador | cron[oô]metro ) s? \b"
    );
    let is_not_an_order = regex!(
        r"(?xi) \b (?: not | never | without | dont | \w+n['’]t | no \s+ need \s+ to | n[aã]o | nunca | sem )
                  \s+ (?: \w+ \s+ ){0,3} $
        | \b (?: explain | describe | how \s+ (?: to | do | does | can | could | would | should )
               | expli(?:que|ca|car) | descreva | como ) \b"
    );
    let is_already_there = regex!(
        r"(?xi) \b (?: existing | current | same | previous | this | that | existente | atual
                     | mesm[ao] | [nd]?es[st][ae] ) \s+ (?: [\w-]+ \s+ ){0,2} $
        | \b (?: for | in | into | to | of | on ) \s+ (?: the | my | our ) \s+ (?: [\w-]+ \s+ ){0,2} $"
    );
    let is_called_old = regex!(r"(?i)^\s+(?:existente|atual)\b");

    // After an article, as in "fix the build script", it is no verb.
    let mut verbs = verb.captures_iter(clause).filter(|found| found.get(1).is_none());
    let Some(verb) = verbs.next().map(|found| found.get_match()) else { return false };
    let (lead, rest) = (&clause[..verb.start()], &clause[verb.end()..]);
    let Some(noun) = noun.find(rest) else { return false };
    !is_not_an_order.is_match(lead)
        && !is_already_there.is_match(&rest[..noun.start()])
        && !is_called_old.is_match(&rest[noun.end()..])
}
