//! The program of the Rust guide: follows Collatz sequences for a second of CPU time.
use std::hint::black_box;

const CLOCKS_PER_SEC: i64 = 1_000_000;

extern "C" {
    fn clock() -> i64;
}

#[inline(never)]
fn steps(mut value: u64) -> u64 {
    let mut count = 0;

    while value != 1 {
        value = if value % 2 == 0 { black_box(value / 2) } else { 3 * value + 1 };
        count += 1;
    }
    count
}

fn main() {
    while unsafe { clock() } < CLOCKS_PER_SEC {
        black_box((1..black_box(10_000)).map(steps).max());
    }
}
