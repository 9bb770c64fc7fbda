//! Compiles libperfroi from the header, so that there is nothing to install first.

use std::{env, process::Command};

fn run(variable: &str, default: &str, arguments: &[&str]) {
    println!("cargo:rerun-if-env-changed={variable}");
    let tool = env::var(variable).unwrap_or_default();
    let mut words = tool.split_whitespace();
    let program = words.next().unwrap_or(default);
    match Command::new(program).args(words).args(arguments).status() {
        Ok(status) => assert!(status.success(), "{program} could not build libperfroi"),
        Err(cause) => panic!("cannot run {program}: {cause}; set {variable} to another"),
    }
}

fn main() {
    let out = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    let (object, archive) = (format!("{out}/library.o"), format!("{out}/libperfroi.a"));
    let flags = ["-O2", "-g", "-fPIC", "-I../..", "-I../../../protocol"];
    let files = ["-c", "../library.c", "-o", &object];
    run("CC", "cc", &[&flags[..], &files].concat());
    run("AR", "ar", &["crs", &archive, &object]);
    for input in [
        "../library.c",
        "../../perfroi.h",
        "../../perfroi",
        "../../../protocol",
    ] {
        println!("cargo:rerun-if-changed={input}");
    }
    println!("cargo:rustc-link-search=native={out}");
    println!("cargo:rustc-link-lib=static=perfroi");
}
