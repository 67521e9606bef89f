//! Times two things in turns, so that a slow moment of the machine falls on both.

use std::time::{Duration, Instant};

use crate::Result;

/// How many rounds count, after the one that warms up.
pub const ROUNDS: usize = 15;

/// The time of one call of each side, as the median over the rounds.
#[derive(Debug, Clone, Copy)]
pub struct Pair {
    /// What is being measured.
    pub subject: Duration,
    /// What it is measured against.
    pub reference: Duration,
}

impl Pair {
    /// How many times as long the subject takes.
    pub fn ratio(&self) -> f64 {
        self.subject.div_duration_f64(self.reference)
    }
}

/// Runs `calls` calls of each side in every round, after one round to warm up. Each call gets a
/// number that no earlier call of its side has had.
pub async fn compare<A, B>(
    calls: usize,
    mut subject: impl AsyncFnMut(usize) -> Result<A>,
    mut reference: impl AsyncFnMut(usize) -> Result<B>,
) -> Result<Pair> {
    let (mut subjects, mut references) = (Vec::new(), Vec::new());
    for round in 0..=ROUNDS {
        subjects.push(time(round, calls, &mut subject).await?);
        references.push(time(round, calls, &mut reference).await?);
    }
    Ok(Pair { subject: median(&mut subjects[1..]), reference: median(&mut references[1..]) })
}

async fn time<T>(
    round: usize,
    calls: usize,
    call: &mut impl AsyncFnMut(usize) -> Result<T>,
) -> Result<Duration> {
    let start = Instant::now();
    for number in round * calls..(round + 1) * calls {
        std::hint::black_box(call(number).await?);
    }
    Ok(start.elapsed() / u32::try_from(calls)?)
}

fn median(times: &mut [Duration]) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}
