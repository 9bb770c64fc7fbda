//! Times empty regions, as names.c does: rust_pairs CALLS.

fn round(calls: u32) -> f64 {
    let start = std::time::Instant::now();
    for _ in 0..calls {
        perfroi::scope!("kernel 00000");
    }
    start.elapsed().as_secs_f64() * 1e9 / f64::from(calls)
}

fn main() {
    let calls = std::env::args().nth(1).unwrap().parse().unwrap();
    round(calls);
    println!("{}", round(calls));
}
