//! A pull parser for JSON. In WebAssembly nothing is forced inline, because that adds about 10 KB to the viewer.

use std::borrow::Cow;

use maquette_scene::{Error, codes, cold_path};

use crate::limits::exceeded;
use crate::{Limits, memory};

/// Parses the text of a number that has an exponent or more than 15 digits.
pub type NumberParser = fn(&str) -> Option<f64>;

pub(crate) struct Reader<'a> {
    pub(super) text: &'a [u8],
    pub(super) at: usize,
    pub(super) most_items: usize,
    pub(super) most_nesting: usize,
    /// The memory that the items read so far take, and the limit on that.
    pub(super) table_bytes: u64,
    pub(super) most_table_bytes: u64,
    pub(super) parse_number: NumberParser,
}

/// How many items of an array are read between two calls of [`Reader::look_ahead`].
const FORECAST_ITEMS: usize = 1 << 15;

/// The state of [`Reader::look_ahead`] for one array.
pub(super) struct Forecast {
    /// The position and the number of items at the last call.
    at: usize,
    count: usize,
    item_bytes: u64,
    is_counted: bool,
}

impl Forecast {
    pub fn new(at: usize, item_bytes: usize) -> Self {
        Self { at, count: 0, item_bytes: item_bytes as u64, is_counted: false }
    }
}

/// Finds quotes and backslashes in `word`. The high bit of the first such byte is set in the result, and those of later
/// bytes may be.
#[inline]
fn quotes_and_backslashes(word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 255;
    let equal_to = |byte: u8| {
        let difference = word ^ (ONES * u64::from(byte));
        difference.wrapping_sub(ONES) & !difference
    };
    (equal_to(b'"') | equal_to(b'\\')) & (ONES << 7)
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a [u8], limits: &Limits) -> Self {
        Self::with_parser(text, limits, parse_number)
    }

    pub fn with_parser(text: &'a [u8], limits: &Limits, parse_number: NumberParser) -> Self {
        Self {
            text,
            at: 0,
            most_items: limits.items,
            most_nesting: limits.nesting.min(1024),
            table_bytes: 0,
            most_table_bytes: limits.decoded_bytes,
            parse_number,
        }
    }

    /// A reader of other text, with the same limits and number parser.
    pub fn for_text<'b>(&self, text: &'b [u8]) -> Reader<'b> {
        let Self { most_items, most_nesting, most_table_bytes, parse_number, .. } = *self;
        Reader { text, at: 0, most_items, most_nesting, table_bytes: 0, most_table_bytes, parse_number }
    }

    /// The next byte that is not white space, or zero at the end.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.text.get(self.at) {
                Some(&byte) if byte > b' ' => return byte,
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                other => return other.copied().unwrap_or(0),
            }
        }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        // Not `at += usize::from(found)`, which Rust 1.95 miscompiles: see scripts/optimiser-bug.rs.
        if self.peek() != byte {
            return false;
        }
        self.at += 1;
        true
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.text[self.at..].starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found
    }

    /// The error for meeting something other than `wanted`.
    #[cold]
    pub fn expected(&self, wanted: &str) -> Error {
        cold_path(|| self.describe_mismatch(wanted))
    }

    fn describe_mismatch(&self, wanted: &str) -> Error {
        let (before, rest) = self.text.split_at(self.at.min(self.text.len()));
        let line = 1 + memchr::memchr_iter(b'\n', before).count();
        let column = before.len() - memchr::memrchr(b'\n', before).map_or(0, |at| at + 1) + 1;
        let token = rest.iter().skip(1).take(24).take_while(|byte| !b",]}\r\n".contains(byte)).count() + 1;
        let found = match rest {
            [] => "the end of the text, so the file may be cut short".into(),
            _ => format!("`{}`", String::from_utf8_lossy(&rest[..token])),
        };
        Error::new(format!("expected {wanted} at line {line}, column {column}, but found {found}"))
            .with_code(codes::INVALID_JSON)
    }

    pub fn position(&self) -> usize {
        self.at
    }

    /// The text that has been read since [`Reader::position`] returned `start`.
    pub fn text_since(&self, start: usize) -> &'a [u8] {
        &self.text[start..self.at]
    }

    /// Whether only white space is left.
    pub fn is_finished(&mut self) -> bool {
        self.peek();
        self.at >= self.text.len()
    }

    /// Calls `member` with each key. It must read or skip the value.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn members(
        &mut self,
        mut member: impl FnMut(&mut Self, &Cow<'a, [u8]>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if !self.eat(b'{') {
            return Err(self.expected("an object"));
        }
        if self.eat(b'}') {
            return Ok(());
        }
        loop {
            let key = self.bytes()?;
            if !self.eat(b':') {
                return Err(self.expected("`:`"));
            }
            if let Err(error) = member(self, &key) {
                return Err(error.at(String::from_utf8_lossy(&key[..key.len().min(64)])));
            }
            if !self.eat(b',') {
                return if self.eat(b'}') { Ok(()) } else { Err(self.expected("`,` or `}`")) };
            }
        }
    }

    /// Calls `member` with each key whose value is not `null`, which exporters write for "none".
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &[u8]) -> Result<(), Error>) -> Result<(), Error> {
        self.members(|json, key| if json.peek() == b'n' && json.eat_word("null") { Ok(()) } else { member(json, key) })
    }

    /// Calls `item` with each index. It must read or skip the value.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn array(&mut self, mut item: impl FnMut(&mut Self, usize) -> Result<(), Error>) -> Result<(), Error> {
        if !self.eat(b'[') {
            return Err(self.expected("an array"));
        }
        if self.eat(b']') {
            return Ok(());
        }
        for index in 0..self.most_items {
            if let Err(error) = item(self, index) {
                return Err(error.at(format!("[{index}]")));
            }
            if !self.eat(b',') {
                return if self.eat(b']') { Ok(()) } else { Err(self.expected("`,` or `]`")) };
            }
        }
        Err(self.too_many())
    }

    /// As [`Reader::array`], where the caller stores `item_bytes` for each item. An array that is too long or too
    /// large for the limits is refused before that memory is taken.
    #[inline]
    pub fn table(
        &mut self,
        item_bytes: usize,
        mut item: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut forecast = Forecast::new(self.at, item_bytes);
        self.array(|json, index| {
            if index % FORECAST_ITEMS == FORECAST_ITEMS - 1 {
                json.look_ahead(&mut forecast, index)?;
            }
            json.charge(item_bytes)?;
            item(json)
        })
    }

    /// An array of whatever `item` reads.
    #[inline]
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        self.table(size_of::<T>(), |json| item(json).map(|item| memory::push(&mut items, item)))?;
        Ok(items)
    }

    /// Counts `bytes` of tables against [`Limits::decoded_bytes`].
    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result<(), Error> {
        self.table_bytes += bytes as u64;
        if self.table_bytes > self.most_table_bytes { Err(self.too_large(self.table_bytes)) } else { Ok(()) }
    }

    /// The total that has been charged.
    pub fn table_bytes(&self) -> u64 {
        self.table_bytes
    }

    /// At the start of item `count` of an array, checks that the rest of the array is within the limits.
    ///
    /// Counting the rest costs a pass over it. So that is done only if the rest of the text would pass a limit at the
    /// density of the latest items, which it never does for an ordinary file.
    #[cold]
    pub(super) fn look_ahead(&mut self, forecast: &mut Forecast, count: usize) -> Result<(), Error> {
        let text_per_item = (self.at - forecast.at) / (count - forecast.count).max(1);
        (forecast.at, forecast.count) = (self.at, count);
        let room = self.most_table_bytes.saturating_sub(self.table_bytes) / forecast.item_bytes.max(1);
        let allowed = room.min((self.most_items - count) as u64);
        if forecast.is_counted || ((self.text.len() - self.at) / text_per_item.max(1)) as u64 <= allowed {
            return Ok(());
        }
        forecast.is_counted = true;
        let (mut ahead, mut rest) = (Reader { ..*self }, 1);
        // A syntax error is left for the real reading to report.
        while rest <= allowed && ahead.skip().is_ok() && ahead.eat(b',') {
            rest += 1;
        }
        match rest > allowed {
            true if rest > room => Err(self.too_large(self.table_bytes + rest * forecast.item_bytes)),
            true => Err(self.too_many()),
            false => Ok(()),
        }
    }

    #[cold]
    fn too_large(&self, bytes: u64) -> Error {
        exceeded("bytes of tables, at least", bytes, "decoded_bytes", self.most_table_bytes)
    }

    /// Moves to the next quote or backslash, and gives it.
    #[inline]
    fn seek_in_string(&mut self) -> Result<u8, Error> {
        // Keys and names end within a few words. Only data URIs are worth `memchr`'s set-up.
        for _ in 0..4 {
            let Some(word) = self.text.get(self.at..).and_then(<[u8]>::first_chunk) else { break };
            let hits = quotes_and_backslashes(u64::from_le_bytes(*word));
            if hits != 0 {
                let offset = hits.trailing_zeros() as usize / 8;
                self.at += offset;
                return Ok(word[offset % 8]);
            }
            self.at += 8;
        }
        let rest = self.text.get(self.at..).unwrap_or_default();
        self.at += memchr::memchr2(b'"', b'\\', rest).unwrap_or(rest.len());
        self.text.get(self.at).copied().ok_or_else(|| self.expected("a closing quote"))
    }

    /// A string's bytes, which need not be UTF-8.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn bytes(&mut self) -> Result<Cow<'a, [u8]>, Error> {
        // Nearly every string is a key that ends within two words.
        if let Some([b'"', window @ ..]) = self.text.get(self.at..).and_then(<[u8]>::first_chunk::<17>) {
            let both = u128::from_le_bytes(*window);
            let len = match quotes_and_backslashes(both as u64) {
                0 => 8 + quotes_and_backslashes((both >> 64) as u64).trailing_zeros() as usize / 8,
                hits => hits.trailing_zeros() as usize / 8,
            };
            if let Some(b'"') = window.get(len) {
                self.at += len + 2;
                return Ok(Cow::Borrowed(&window[..len]));
            }
        }
        self.any_bytes()
    }

    #[inline(never)]
    fn any_bytes(&mut self) -> Result<Cow<'a, [u8]>, Error> {
        if !self.eat(b'"') {
            return Err(self.expected("a string"));
        }
        let start = self.at;
        if self.seek_in_string()? == b'\\' {
            return self.unescape(start).map(Cow::Owned);
        }
        self.at += 1;
        Ok(Cow::Borrowed(&self.text[start..self.at - 1]))
    }

    #[cold]
    fn unescape(&mut self, mut start: usize) -> Result<Vec<u8>, Error> {
        let mut plain = Vec::new();
        loop {
            let stop = self.seek_in_string()?;
            plain.extend_from_slice(&self.text[start..self.at]);
            if stop == b'"' {
                self.at += 1;
                return Ok(plain);
            }
            let units = std::iter::from_fn(|| {
                let digits = self.text[self.at..].strip_prefix(b"\\u")?.get(..4)?;
                let unit =
                    digits.iter().try_fold(0, |unit, &digit| Some(unit * 16 + char::from(digit).to_digit(16)?))?;
                self.at += 6;
                Some(unit as u16)
            });
            let decoded: String = char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
            plain.extend_from_slice(decoded.as_bytes());
            if decoded.is_empty() {
                let known = self.text.get(self.at + 1).and_then(|letter| memchr::memchr(*letter, b"\"\\/bfnrt"));
                plain.push(b"\"\\/\x08\x0C\n\r\t"[known.ok_or_else(|| self.expected("an escape such as `\\\\`"))?]);
                self.at += 2;
            }
            start = self.at;
        }
    }

    /// A string, with any bytes that are not UTF-8 replaced.
    #[inline]
    pub fn string(&mut self) -> Result<Cow<'a, str>, Error> {
        Ok(lossy(self.bytes()?))
    }

    pub fn boolean(&mut self) -> Result<bool, Error> {
        match self.peek() {
            b't' if self.eat_word("true") => Ok(true),
            b'f' if self.eat_word("false") => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    /// Appends the digits at `at` to `mantissa`, and gives how many there were.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn digits(&self, at: &mut usize, mantissa: &mut u64) -> usize {
        let start = *at;
        while let Some(digit) = self.text.get(*at).map(|byte| byte.wrapping_sub(b'0')).filter(|digit| *digit < 10) {
            *mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(digit));
            *at += 1;
        }
        *at - start
    }

    /// As [`Reader::digits`], but parses the first eight without branching on their number, which is unpredictable.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn many_digits(&self, at: &mut usize, mantissa: &mut u64) -> usize {
        const ONES: u64 = u64::MAX / 255;
        const POWERS: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
        let Some(word) = self.text.get(*at..).and_then(<[u8]>::first_chunk) else { return self.digits(at, mantissa) };
        let values = u64::from_le_bytes(*word) ^ (ONES * u64::from(b'0'));
        let count = ((values.wrapping_add(ONES * (128 - 10)) | values) & (ONES << 7)).trailing_zeros() / 8;
        // Combine adjacent digits into pairs, then into groups of four, and then all eight.
        let mut number = values.checked_shl(64 - 8 * count).unwrap_or(0);
        number = (number * 10 + (number >> 8)) & 0x00FF_00FF_00FF_00FF;
        number = (number * 100 + (number >> 16)) & 0x0000_FFFF_0000_FFFF;
        number = (number.wrapping_mul(10_000) + (number >> 32)) & 0xFFFF_FFFF;
        *mantissa = mantissa.wrapping_mul(POWERS[count as usize]).wrapping_add(number);
        *at += count as usize;
        if count < 8 { count as usize } else { 8 + self.digits(at, mantissa) }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn number(&mut self) -> Result<f64, Error> {
        const POWERS: [f64; 16] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
        let negative = self.peek() == b'-';
        let (mut at, mut mantissa) = (self.at + usize::from(negative), 0);
        let (whole, mut places) = (self.digits(&mut at, &mut mantissa), 0);
        if self.text.get(at) == Some(&b'.') {
            at += 1;
            places = self.many_digits(&mut at, &mut mantissa);
        }
        if whole == 0 || whole + places > 15 || matches!(self.text.get(at), Some(b'e' | b'E')) {
            return self.long_number();
        }
        self.at = at;
        // Both are exact as doubles, so the quotient is correctly rounded (Clinger, 1990).
        let magnitude = mantissa as i64 as f64 / POWERS[places % 16];
        Ok(if negative { -magnitude } else { magnitude })
    }

    #[inline(never)]
    fn long_number(&mut self) -> Result<f64, Error> {
        let rest = &self.text[self.at..];
        let len = rest.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+' | b'e' | b'E')).count();
        let number = str::from_utf8(&rest[..len]).ok().and_then(self.parse_number);
        number.ok_or_else(|| self.expected("a number")).inspect(|_| self.at += len)
    }

    /// A whole number from 0 up, which may be written as `1.0` or `1e3`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T, Error> {
        self.peek();
        let (start, mut at, mut value) = (self.at, self.at, 0);
        if !matches!(self.digits(&mut at, &mut value), 1..=18) || matches!(self.text.get(at), Some(b'.' | b'e' | b'E'))
        {
            let number = self.number().unwrap_or(-1.0);
            value = if number >= 0.0 && number.fract() == 0.0 { number as u64 } else { u64::MAX };
            at = self.at;
        }
        match T::try_from(value) {
            Ok(fitting) if value < 1 << 53 => {
                self.at = at;
                Ok(fitting)
            }
            _ => {
                self.at = start;
                Err(self.expected("a whole number from 0 up, within range,"))
            }
        }
    }

    /// An index, or `None` for the -1 that some exporters write for "none".
    #[inline]
    pub fn optional_index(&mut self) -> Result<Option<u32>, Error> {
        if self.peek() == b'-' && matches!(self.text[self.at..], [_, b'1', b',' | b'}' | ..=b' ', ..]) {
            self.at += 2;
            return Ok(None);
        }
        self.unsigned().map(Some)
    }

    /// An array of exactly `N` numbers.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub fn numbers<const N: usize>(&mut self) -> Result<[f64; N], Error> {
        let (mut numbers, mut len, start) = ([0.0; N], 0, self.at);
        // The general loop, which names what is wrong, makes a call for each item.
        while !cfg!(target_family = "wasm") && len < N && self.eat(if len == 0 { b'[' } else { b',' }) {
            let Ok(number) = self.number() else { break };
            (numbers[len], len) = (number, len + 1);
        }
        if len == N && N <= self.most_items && self.eat(b']') {
            return Ok(numbers);
        }
        (self.at, len) = (start, 0);
        self.array(|json, index| {
            len = index + 1;
            json.number().map(|number| numbers[index % N] = number)
        })?;
        if len != N {
            return Err(
                Error::new(format!("has {len} numbers; expected {N}")).with_code(codes::ARRAY_LENGTH_NOT_IN_LIST)
            );
        }
        Ok(numbers)
    }

    /// Skips a value and returns its text. Only the balance of its brackets is checked.
    pub fn raw(&mut self) -> Result<&'a [u8], Error> {
        self.peek();
        let (start, mut depth) = (self.at, 0usize);
        loop {
            match self.text.get(self.at) {
                Some(b'"') => drop(self.any_bytes()?),
                Some(b'[' | b'{') if depth >= self.most_nesting => return Err(self.too_deep()),
                Some(b'[' | b'{') => (self.at, depth) = (self.at + 1, depth + 1),
                Some(b']' | b'}') if depth > 0 => (self.at, depth) = (self.at + 1, depth - 1),
                Some(b']' | b'}' | b',') | None if depth == 0 && self.at > start => break,
                Some(b']' | b'}' | b',') if depth == 0 => return Err(self.expected("a value")),
                Some(_) => {
                    let plain = |byte: &&u8| !matches!(**byte | 0x20, b'{' | b'}') && **byte != b'"';
                    let rest = self.text[self.at + 1..].iter();
                    self.at += 1 + rest.take_while(|byte| plain(byte) && (depth > 0 || **byte != b',')).count();
                }
                None => return Err(self.expected("a value or a closing bracket")),
            }
        }
        Ok(self.text[start..self.at].trim_ascii_end())
    }

    pub fn skip(&mut self) -> Result<(), Error> {
        // Most values that are skipped are the flat arrays of an accessor's bounds.
        if !cfg!(target_family = "wasm")
            && self.most_nesting > 0
            && let Some([b'[', rest @ ..]) = self.text.get(self.at..)
            && let Some(len) = memchr::memchr(b']', &rest[..rest.len().min(128)])
            && rest[..len]
                .iter()
                .fold(true, |is_flat, byte| is_flat & (*byte != b'"') & (byte | 0x20 != b'{') & (*byte != b'}'))
            && matches!(rest.get(len + 1), Some(b',' | b'}'))
        {
            self.at += len + 2;
            return Ok(());
        }
        self.raw().map(drop)
    }

    pub(super) fn too_many(&self) -> Error {
        exceeded("items in this list, at least", self.most_items as u64 + 1, "items", self.most_items as u64)
    }

    pub(super) fn too_deep(&self) -> Error {
        exceeded("levels of nesting, at least", self.most_nesting as u64 + 1, "nesting", self.most_nesting as u64)
    }
}

pub(crate) fn parse_number(text: &str) -> Option<f64> {
    text.parse().ok()
}

#[inline]
pub(super) fn lossy(bytes: Cow<'_, [u8]>) -> Cow<'_, str> {
    match bytes {
        // SAFETY: ASCII is UTF-8. This check is the faster one for a short name.
        Cow::Borrowed(bytes) if bytes.is_ascii() => Cow::Borrowed(unsafe { str::from_utf8_unchecked(bytes) }),
        Cow::Borrowed(bytes) => str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed),
        Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
    }
}
