// Maps, sorting, formatting and floating point, without end.
use std::collections::{BTreeSet, HashMap};

fn main() {
    let mut seed = 1u64;
    loop {
        let mut weights: HashMap<String, f64> = HashMap::new();
        for _ in 0..20000 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            *weights.entry(format!("w{:x}", seed >> 52)).or_default() +=
                ((seed >> 40) as f64 / 3.7).floor();
        }
        let words: BTreeSet<String> = weights.keys().map(|word| word.to_uppercase()).collect();
        let mut sorted: Vec<f64> = weights.into_values().collect();
        sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let text = words.into_iter().collect::<Vec<_>>().join(" ");
        println!("{} {}", text.matches('A').count(), sorted[sorted.len() / 2]);
    }
}
