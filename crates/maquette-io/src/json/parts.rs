//! Parses a long JSON array in parallel.
//!
//! The start of an item cannot be known without parsing everything before it. It can be guessed, though, because
//! exporters begin every item in the same way. Each thread parses from one guess to the next. A thread's result is used
//! only if the preceding part ended exactly at its start, so the result and any error are those of parsing the array in
//! order.

use maquette_scene::Error;

use super::Reader;

/// The result of parsing a range of an array's items.
pub(crate) trait Part: Default + Send {
    /// Appends the result of the range that follows this one, and leaves `later` empty.
    fn append(&mut self, later: &mut Self);
}

impl<T: Send> Part for Vec<T> {
    fn append(&mut self, later: &mut Self) {
        crate::memory::reserve(self, later.len());
        Vec::append(self, later);
    }
}

impl<A: Part, B: Part> Part for (A, B) {
    fn append(&mut self, later: &mut Self) {
        self.0.append(&mut later.0);
        self.1.append(&mut later.1);
    }
}

/// Reads one item. It is a trait object so that the code for an item, which is large, is compiled only once.
type ReadItem<'a, P> = dyn Fn(&mut Reader, &mut P) -> Result<(), Error> + Sync + 'a;

/// Runs each of `others` on the thread pool while the calling thread runs `own`.
fn run_beside(
    others: Vec<Box<dyn FnOnce() + Send + '_>>,
    own: &mut dyn FnMut() -> Result<bool, Error>,
) -> Result<bool, Error> {
    rayon::in_place_scope(|scope| {
        others.into_iter().for_each(|task| scope.spawn(|_| task()));
        own()
    })
}

/// The length of the text that each thread parses. It is long enough to be worth waking a thread for, and short enough
/// that the result is still in the cache when it is appended.
const PART_BYTES: usize = if cfg!(test) { 64 } else { 384 << 10 };

impl Reader<'_> {
    /// As [`Reader::array`], with `read` adding each item to `whole`, or to a part that is then appended to it.
    pub fn array_in_parts<P: Part>(
        &mut self,
        whole: &mut P,
        item_bytes: usize,
        read: impl Fn(&mut Reader, &mut P) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        if cfg!(target_family = "wasm") {
            return self.table(item_bytes, |json| read(json, whole));
        }
        if !self.eat(b'[') {
            return Err(self.expected("an array"));
        }
        let read: &ReadItem<P> = &|json, part| json.charge(item_bytes).and_then(|()| read(json, part));
        let (mut count, mut parts, mut forecast) =
            (0, Vec::<P>::new(), super::reader::Forecast::new(self.at, item_bytes));
        let mut has_ended = self.eat(b']') || self.items_up_to(self.at + PART_BYTES, &mut count, whole, read)?;
        while !has_ended {
            self.look_ahead(&mut forecast, count)?;
            let starts = self.guess_starts(rayon::current_num_threads());
            let spans = starts.windows(2).map(|span| (span[0], span[1]));
            parts.resize_with(spans.len(), P::default);
            let mut outcomes: Vec<Option<(usize, usize, bool, u64)>> = vec![None; spans.len()];
            let mut others = Vec::<Box<dyn FnOnce() + Send>>::new();
            for (((start, end), part), outcome) in spans.zip(&mut parts).zip(&mut outcomes) {
                // A wrong guess may start inside a string, and must not go on to the end of the file.
                let mut json = Reader { text: &self.text[..=end], at: start, table_bytes: 0, ..*self };
                others.push(Box::new(move || {
                    let mut count = 0;
                    let has_ended = json.items_up_to(end, &mut count, part, read);
                    *outcome = has_ended.ok().map(|has_ended| (json.at, count, has_ended, json.table_bytes));
                }));
            }
            let own_end = starts.first().copied().unwrap_or(self.at + PART_BYTES);
            has_ended = run_beside(others, &mut || self.items_up_to(own_end, &mut count, whole, read))?;
            for ((start, part), outcome) in starts.into_iter().zip(&mut parts).zip(outcomes) {
                let is_next = !has_ended && self.at == start;
                let fits =
                    |more, bytes| count + more < self.most_items && self.table_bytes + bytes <= self.most_table_bytes;
                match outcome.filter(|&(_, more, _, bytes)| is_next && fits(more, bytes)) {
                    Some((end, more, was_last, bytes)) => {
                        self.table_bytes += bytes;
                        whole.append(part);
                        (self.at, count, has_ended) = (end, count + more, was_last);
                    }
                    None => *part = P::default(),
                }
            }
        }
        Ok(())
    }

    /// Reads items until one starts at `end` or later. Says whether the array ended first.
    fn items_up_to<P>(
        &mut self,
        end: usize,
        count: &mut usize,
        part: &mut P,
        read: &ReadItem<P>,
    ) -> Result<bool, Error> {
        loop {
            if *count >= self.most_items {
                return Err(self.too_many());
            }
            read(self, part).map_err(|error| error.at(format!("[{count}]")))?;
            *count += 1;
            if !self.eat(b',') {
                return if self.eat(b']') { Ok(true) } else { Err(self.expected("`,` or `]`")) };
            }
            self.peek();
            if self.at >= end {
                return Ok(false);
            }
        }
    }

    /// Returns up to `most` positions, about one part apart, whose text matches that around the start of the next item:
    /// from the preceding `}` to the end of the item's first key.
    fn guess_starts(&self, most: usize) -> Vec<usize> {
        const LONGEST_SIDE: usize = 64;
        let (before, after) = self.text.split_at(self.at);
        let lead = before.iter().rev().take(LONGEST_SIDE).position(|&byte| byte == b'}');
        let key = after.iter().take(LONGEST_SIDE).position(|&byte| byte == b':');
        let (Some(lead), Some(key), true) = (lead, key, most > 1) else { return Vec::new() };
        let opening = memchr::memmem::Finder::new(&self.text[self.at - lead - 1..=self.at + key]);
        let next = |&start: &usize| {
            let from = start + PART_BYTES;
            let window = self.text.get(from..(from + PART_BYTES).min(self.text.len()))?;
            Some(from + opening.find(window)? + lead + 1)
        };
        std::iter::successors(Some(self.at), next).skip(1).take(most).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    /// Reads the `a` of each item in order and in parts, and gives the outcome once both agree on it and on the end.
    fn read_both_ways(text: &str, limits: &Limits) -> Result<Vec<u32>, String> {
        let read = |json: &mut Reader, list: &mut Vec<u32>| {
            json.object(|json, key| if key == b"a" { json.unsigned().map(|a| list.push(a)) } else { json.skip() })
        };
        let (mut plain, mut expected) = (Reader::new(text.as_bytes(), limits), Vec::new());
        let expected = plain.array(|json, _| read(json, &mut expected)).map(|()| (expected, plain.at));
        let (mut json, mut found) = (Reader::new(text.as_bytes(), limits), Vec::new());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let found = pool.install(|| json.array_in_parts(&mut found, 4, read)).map(|()| (found, json.at));
        assert_eq!(found, expected, "{text}");
        found.map(|(list, _)| list).map_err(|error| error.to_string())
    }

    fn items(item: impl Fn(u32) -> String, separator: &str) -> String {
        format!("[{}]", (0..200).map(item).collect::<Vec<_>>().join(separator))
    }

    #[test]
    fn what_only_looks_like_an_items_start_changes_nothing() {
        let shapes: [fn(u32) -> String; 4] = [
            |n| format!(r#"{{"a":{n}}}"#),
            |n| format!(r#"{{"a":{n},"inner":[{{"a":7}},{{"a":8}},{{"a":9}}]}}"#),
            |n| format!(r#"{{"a":{n},"text":"{}"}}"#, r#"},{\"a\":1},{"#.repeat(n as usize % 9)),
            |n| if n % 7 == 0 { format!(r#"{{"b":[],"a":{n}}}"#) } else { format!(r#"{{"a":{n}}}"#) },
        ];
        for (shape, separator) in shapes.into_iter().flat_map(|shape| [(shape, ","), (shape, " ,\n  ")]) {
            // Another array follows, as in a file.
            let text = format!("{0},{0}", items(shape, separator));
            assert_eq!(read_both_ways(&text, &Limits::default()), Ok((0..200).collect()));
        }
    }

    #[test]
    fn a_fault_is_named_as_in_reading_in_order() {
        let text = items(|n| format!(r#"{{"a":{n}}}"#), ",");
        for at in (0..text.len()).step_by(7) {
            assert!(read_both_ways(&text[..at], &Limits::default()).is_err());
            let _ = read_both_ways(&format!("{}]{}", &text[..at], &text[at + 1..]), &Limits::default());
        }
        assert!(read_both_ways(&text.replace("150", "-15"), &Limits::default()).unwrap_err().starts_with("[150].a"));
        for items in [100, 199, 200] {
            assert_eq!(read_both_ways(&text, &Limits { items, ..Limits::default() }).is_ok(), items == 200);
        }
    }
}
