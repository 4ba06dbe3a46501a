//! A branch whose odds are known, amid generics, closures and a trait object. Runs for as many
//! iterations as its argument says.
use std::collections::BTreeMap;
use std::hint::black_box;

#[inline(never)]
fn often(sum: &mut u64) {
    *sum = black_box(*sum + 1);
}

#[inline(never)]
fn seldom(sum: &mut u64) {
    *sum = black_box(*sum ^ 2);
}

/// 90 to 10
#[inline(never)]
fn decide(i: u64, sum: &mut u64) {
    if i % 10 != 0 {
        often(sum);
        black_box(3u8);
    } else {
        seldom(sum);
        black_box(5u64);
    }
}

#[inline(never)]
fn fold<T: Copy + Into<u64>>(values: &[T], step: &dyn Fn(u64) -> u64) -> u64 {
    values.iter().map(|&value| step(value.into())).filter(|x| x % 3 != 0).sum()
}

fn main() {
    let iterations = std::env::args().nth(1).map_or(0, |text| text.parse().unwrap());
    let mut seen = BTreeMap::new();
    let mut sum = 0;

    for i in 0..iterations {
        decide(i, &mut sum);
        if i % 16 == 0 {
            let folded = fold(&[i as u8, 7], &|x| x + i) + fold(&[i as u32], &|x| x * 2);
            *seen.entry(folded % 64).or_insert(0u64) += 1;
        }
    }
    println!("{sum} {}", seen.len());
}
