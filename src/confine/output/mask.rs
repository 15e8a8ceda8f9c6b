//! Takes known values out of a stream of bytes, wherever its chunks happen to end.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Included, Unbounded};

use crate::system::limits::exec::MASKED_PIECE;

const LABEL: &[u8] = b"[masked]";
const FILLER: u8 = b'*';

/// The values to take out.
#[derive(Default)]
pub(super) struct Secrets {
    values: BTreeSet<Vec<u8>>,
    /// For each pair of bytes, whether a value starts with it. Empty until there is a value.
    starts: Vec<bool>,
}

fn pair(bytes: &[u8]) -> Option<usize> {
    Some(u16::from_be_bytes(*bytes.first_chunk()?).into())
}

impl Secrets {
    pub(super) fn learn(&mut self, value: &[u8]) {
        self.starts.resize(1 << 16, false);
        let last = value.rchunks(MASKED_PIECE).take(1);
        for piece in value.chunks_exact(MASKED_PIECE).chain(last) {
            if let Some(start) = pair(piece).and_then(|pair| self.starts.get_mut(pair)) {
                *start = true;
                self.values.insert(piece.to_vec());
            }
        }
    }

    fn may_start(&self, text: &[u8]) -> bool {
        pair(text).is_none_or(|pair| self.starts.get(pair) == Some(&true))
    }

    /// The length of the longest value that `text` starts with.
    fn longest_in(&self, mut text: &[u8]) -> Option<usize> {
        loop {
            let before = self.values.range::<[u8], _>((Unbounded, Included(text))).next_back()?;
            let shared = before.iter().zip(text).take_while(|(a, b)| a == b).count();
            if shared == before.len() {
                return Some(shared);
            }
            text = text.get(..shared)?;
        }
    }

    /// Whether some value starts with all of `text`, and goes on.
    fn goes_on_from(&self, text: &[u8]) -> bool {
        let mut later = self.values.range::<[u8], _>((Excluded(text), Unbounded));
        later.next().is_some_and(|value| value.starts_with(text))
    }
}

/// The state of one stream. A mask is as long as its value, so that an archive stays readable.
#[derive(Default)]
pub(super) struct Mask {
    /// The end of the stream so far, where a value may be starting.
    tail: Vec<u8>,
    /// The same bytes as they are to be shown.
    masked_tail: Vec<u8>,
    /// How many of them have been shown already.
    released: usize,
}

impl Mask {
    /// What can be shown now that `chunk` has come.
    pub(super) fn pass(&mut self, chunk: &[u8], secrets: &Secrets) -> Vec<u8> {
        if secrets.values.is_empty() {
            return chunk.to_vec();
        }
        let mut text = [&self.tail, chunk].concat();
        let mut masked = [&self.masked_tail, chunk].concat();
        let (mut settled, mut masked_to) = (text.len(), 0);
        for start in 0..text.len() {
            let rest = text.split_at(start).1;
            if !secrets.may_start(rest) {
                continue;
            }
            if let Some(length) = secrets.longest_in(rest)
                && let Some(value) = masked.get_mut(start.max(masked_to)..start + length)
            {
                cover(value);
                masked_to = start + length;
            }
            if rest.len() < MASKED_PIECE && start < settled && secrets.goes_on_from(rest) {
                settled = start;
            }
        }
        (self.tail, self.masked_tail) = (text.split_off(settled), masked.split_off(settled));
        let shown = self.released.min(settled);
        self.released -= shown;
        masked.split_off(shown)
    }

    /// The length of the possible start of a value, if some of that is being held back.
    pub(super) fn waiting(&self) -> Option<usize> {
        if self.released < self.tail.len() { Some(self.tail.len()) } else { None }
    }

    /// What is being held back. If the value goes on after all, its rest is still masked.
    pub(super) fn release(&mut self) -> Vec<u8> {
        let from = std::mem::replace(&mut self.released, self.tail.len());
        self.masked_tail.split_at(from).1.to_vec()
    }
}

fn cover(value: &mut [u8]) {
    value.fill(FILLER);
    if let Some(start) = value.get_mut(..LABEL.len()) {
        start.copy_from_slice(LABEL);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

    use super::{Mask, Secrets};

    /// With three letters, values overlap and start each other all the time.
    #[test]
    fn exactly_the_bytes_of_values_are_masked_however_the_stream_is_cut() {
        let config = Config { cases: 2000, failure_persistence: None, ..Config::default() };
        let seeded = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let inputs = (prop::collection::vec("[xyz]{2,9}", 1..4), "[xyz]{0,60}", 1..20_usize);
        let check = |(values, text, size): (Vec<String>, String, usize)| {
            let (mut secrets, mut mask) = (Secrets::default(), Mask::default());
            let mut is_secret = vec![false; text.len()];
            for value in &values {
                secrets.learn(value.as_bytes());
                for start in (0..text.len()).filter(|at| text.split_at(*at).1.starts_with(value)) {
                    is_secret[start..start + value.len()].fill(true);
                }
            }
            let chunks = text.as_bytes().chunks(size);
            let mut shown = Vec::from_iter(chunks.flat_map(|chunk| mask.pass(chunk, &secrets)));
            shown.extend(mask.release());
            prop_assert_eq!(shown.len(), text.len());
            let changed = shown.iter().zip(text.bytes()).map(|(new, old)| *new != old);
            prop_assert_eq!(Vec::from_iter(changed), is_secret);
            Ok(())
        };
        TestRunner::new_with_rng(config, seeded).run(&inputs, check).unwrap();
    }
}
