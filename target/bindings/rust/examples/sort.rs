//! cargo build --release --example sort && perfroi run -- target/release/examples/sort

fn main() {
    let _all = perfroi::process_region("all");
    let all = perfroi::Path::current();
    std::thread::scope(|threads| {
        for count in [100_000_u64, 400_000] {
            let all = &all;
            threads.spawn(move || {
                let _under = all.adopt();
                let mut numbers: Vec<u64> = (0..count).map(|n| n * n % 65_521).collect();
                perfroi::scope!(format!("sort {count}"));
                numbers.sort_unstable();
                perfroi::work(count);
            });
        }
    });
}
