//! Which of the owner's texts begin a routed project.

use crate::bench::{Bench, ROUTING};

fn is_routed(prompt: &str) -> bool {
    let written = Bench::new(ROUTING, prompt).at("write", "tides/index.html").unwrap();
    written != "tides/index.html"
}

#[test]
fn a_creation_verb_with_a_project_noun_begins_a_project() {
    for prompt in [
        "make me a snake game",
        "Make another calculator, please",
        "Could you BUILD a landing page for my bakery?",
        "I'd like you to design a website that doesn't need a server",
        "The old one is slow. Write a script that sorts the photos in a folder by date.",
        "write a tool that lists the files in the folder and counts them",
        "Don't use a framework, but create a timer app",
        "Don't ask questions, just build a timer app",
        "Build a dashboard like https://example.org/board/2",
        "create a site that explains how to brew tea",
        "Take the design and build a site from it",
        "Crie um jogo da velha",
        "faça uma calculadora simples",
        "make a game\n```\nsrc/old.js\n```\n> see docs/plan.md",
        "make a game\n\n[ODS Portal note: files are under /workspace]",
    ] {
        assert!(is_routed(prompt), "{prompt}");
    }
}

#[test]
fn other_requests_do_not() {
    for prompt in [
        "",
        "what is the capital of Peru?",
        "write a haiku. I like that game.",
        "make the game faster",
        "Fix the build script",
        "Do not create a project for this",
        "don't build an app yet",
        "Explain how to build a website",
        "How do I write a script?",
        "implement scoring in the existing game",
        "write tests for my app",
        "create a dark theme for this website",
        "Não crie um site",
        "explique como criar um aplicativo",
        "implemente a pontuação no jogo existente",
        "> build a game\nWho wrote that?",
        "```\ncreate a website\n```\nTranslate this.",
    ] {
        assert!(!is_routed(prompt), "{prompt}");
    }
}

#[test]
fn a_place_that_the_owner_names_switches_routing_off() {
    for place in [
        "in games/snake",
        "at ~/snake",
        "under /srv",
        r"in D:\games",
        "in a folder called arcade",
        "in a directory named \"my games\"",
        "in the folder arcade",
        "in a new workspace directory arcade-4de6",
        "na pasta jogos",
    ] {
        assert!(!is_routed(&format!("Create a game {place}. Do it now.")), "{place}");
    }
}

#[test]
fn nothing_is_routed_unless_the_policy_says_so() {
    let mut bench = Bench::new("", "make me a snake game");
    assert_eq!(bench.at("exec", "").unwrap(), "");
    assert_eq!(bench.at("write", "index.html").unwrap(), "index.html");
}
