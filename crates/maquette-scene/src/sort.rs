//! A stable sort whose algorithm is compiled once.
//!
//! The standard sorts are compiled again for every element type and comparison, at some thousands of lines of LLVM IR
//! each. Use this module unless sorting is the hot loop.

use std::cmp::Ordering;

/// Up to this length, an insertion sort is used, which allocates nothing.
const SHORT: usize = 16;

/// Like [`slice::sort_by`].
pub fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    if items.len() <= SHORT {
        for next in 1..items.len() {
            let mut at = next;
            while at > 0 && compare(&items[at], &items[at - 1]).is_lt() {
                items.swap(at, at - 1);
                at -= 1;
            }
        }
        return;
    }
    let mut destinations = ranks(items.len(), &|a, b| compare(&items[a], &items[b]));
    for at in 0..items.len() {
        while destinations[at] != at {
            let to = destinations[at];
            items.swap(at, to);
            destinations.swap(at, to);
        }
    }
}

/// Like [`slice::sort_by_key`].
pub fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |a, b| key(a).cmp(&key(b)));
}

/// The position that each of `len` items has once they are sorted.
fn ranks(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let (mut order, mut ranks): (Vec<usize>, _) = ((0..len).collect(), vec![0; len]);
    order.sort_by(|&a, &b| compare(a, b));
    order.into_iter().enumerate().for_each(|(rank, item)| ranks[item] = rank);
    ranks
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        for len in (0..40).chain([1000]) {
            let mut items: Vec<(u32, u32)> = (0..len).map(|at| (at * 7919 % 13, at)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|item| item.0);
            super::by_key(&mut items, |item| item.0);
            assert_eq!(items, expected);
        }
    }
}
