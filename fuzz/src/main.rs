//! Fuzz targets. A target panics when an input gets anything but a right answer or a clear refusal.
//!
//! `scripts/fuzz` runs one under libFuzzer. Without libFuzzer, this program runs a target on the files
//! that it is given, and its test runs every target on seeded changes of its seeds.

#![cfg_attr(fuzzing, no_main)]

mod backup;
mod fixture;
mod queue;
mod search;
mod targets;

fn chosen() -> targets::Target {
    let name = std::env::var("CUBBYDB_FUZZ_TARGET").expect("set CUBBYDB_FUZZ_TARGET");
    targets::ALL.iter().find(|(known, _)| *known == name).expect("there is no such target").1
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| chosen()(input));

#[cfg(not(fuzzing))]
fn main() {
    for path in std::env::args_os().skip(1) {
        chosen()(&std::fs::read(path).unwrap());
    }
}

#[test]
fn every_target_stands_its_seeds_and_changes_of_them() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, target) in targets::ALL {
        let seeds = std::fs::read(format!("{}/seeds/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let seeds: Vec<_> = seeds.trim_ascii_end().split(|byte| *byte == b'\n').collect();
        seeds.iter().for_each(|seed| target(seed));
        for _ in 0..300 {
            let mut piece = || {
                let seed = random.choice(&seeds).unwrap();
                let start = random.usize(..seed.len());
                (*seed, start..seed.len().min(start + random.usize(..6)))
            };
            let ((seed, replaced), (donor, given)) = (piece(), piece());
            target(&[&seed[..replaced.start], &donor[given], &seed[replaced.end..]].concat());
        }
    }
}
