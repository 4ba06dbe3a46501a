//! A call through a pointer that nearly always has one target, as in biased.c. Runs for as many
//! iterations as its argument says.
use std::hint::black_box;

#[inline(never)]
fn usual_target(value: u64) -> u64 {
    black_box(value + 11)
}

#[inline(never)]
fn rare_target(value: u64) -> u64 {
    black_box(value * 13)
}

#[inline(never)]
#[no_mangle]
pub fn call_through(callee: fn(u64) -> u64, value: u64) -> u64 {
    let before = black_box(value);
    let after = callee(before);
    black_box(after + 2)
}

fn main() {
    let iterations = std::env::args().nth(1).map_or(0, |text| text.parse().unwrap());
    let targets: [fn(u64) -> u64; 2] = [usual_target, rare_target];

    for i in 0..iterations {
        call_through(black_box(targets[usize::from(i % 20 == 0)]), i);
    }
}
