//! Chooses few combinations of switches, in which each value of a switch still meets each value of every other.

use std::collections::BTreeSet;

/// Gives the values of one combination, in the order in which they are asked for.
#[derive(Default)]
pub(crate) struct Switches {
    row: Vec<usize>,
    /// The number of values of each switch that was asked for.
    sizes: Vec<usize>,
}

impl Switches {
    /// One of `values`. The last should be the one that switches on the most code.
    pub fn one_of<T: Copy>(&mut self, values: &[T]) -> T {
        let index = self.row.get(self.sizes.len()).copied().unwrap_or(values.len() - 1);
        self.sizes.push(values.len());
        values[index]
    }

    pub fn flag(&mut self) -> bool {
        self.one_of(&[false, true])
    }
}

/// What `make` returns for each combination, from the one with the last value of every switch on. It must ask for the
/// same switches every time.
pub(crate) fn pairwise<T>(make: impl Fn(&mut Switches) -> T) -> Vec<T> {
    let mut all_on = Switches::default();
    let mut made = vec![make(&mut all_on)];
    for row in rows(&all_on.sizes) {
        let mut switches = Switches { row, sizes: Vec::new() };
        made.push(make(&mut switches));
        assert_eq!(switches.sizes, all_on.sizes);
    }
    made
}

/// Each row starts from a pair that is still missing, and takes for every other switch the value that adds most pairs.
fn rows(sizes: &[usize]) -> Vec<Vec<usize>> {
    let values = |switch: usize| (0..sizes[switch]).map(move |value| (switch, value));
    let all: Vec<_> = (0..sizes.len()).flat_map(values).collect();
    let pairs_in = |set: &[(usize, usize)]| -> Vec<_> {
        set.iter().flat_map(|&a| set.iter().filter(move |b| a.0 < b.0).map(move |&b| (a, b))).collect()
    };
    let (mut missing, mut rows) = (BTreeSet::from_iter(pairs_in(&all)), Vec::new());
    while let Some(&(first, second)) = missing.first() {
        let mut row = vec![first, second];
        for switch in (0..sizes.len()).filter(|switch| ![first.0, second.0].contains(switch)) {
            let gain = |&new: &_| row.iter().filter(|&&old| missing.contains(&(old.min(new), old.max(new)))).count();
            let best = values(switch).max_by_key(gain);
            row.extend(best);
        }
        pairs_in(&row).iter().for_each(|pair| _ = missing.remove(pair));
        row.sort_unstable();
        rows.push(row.into_iter().map(|(_, value)| value).collect());
    }
    rows
}

#[test]
fn every_pair_of_values_meets() {
    let sizes = [2, 5, 3, 2, 4, 2];
    let made = pairwise(|switches| sizes.map(|size| switches.one_of(&[0, 1, 2, 3, 4][..size])));
    for (a, b) in (0..sizes.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let met: BTreeSet<_> = made.iter().map(|row| (row[a], row[b])).collect();
        assert_eq!(met.len(), sizes[a] * sizes[b]);
    }
    assert!(made.len() < 30, "{} of 480 combinations", made.len());
}
