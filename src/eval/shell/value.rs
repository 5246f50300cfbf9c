//! A string or a list of words that may differ from branch to branch.
//!
//! Branches stay as choices inside the value. Reading `n` takes alternative `n` of every choice,
//! so sixty independent `if`s have two readings, which between them show every alternative.

use std::rc::Rc;

use super::field::{Field, Fragment, Passage};
use crate::model::{Condition, Text, Unknown, Written};

pub const MAX_READINGS: usize = 128;
pub const MAX_VALUE_BYTES: usize = 1 << 20;
/// What each piece counts for towards a value's size, besides its text.
pub(super) const PIECE_BYTES: usize = 32;

enum Piece {
    Text(Fragment),
    /// Ends a word.
    Break,
    Choice(Vec<Value>),
}

#[derive(Clone, Default)]
pub struct Value {
    pieces: Vec<Rc<Piece>>,
    size: usize,
    further_readings: usize,
    has_breaks: bool,
    /// It may be something else at run time, as a default may, so it decides no test.
    pub is_open: bool,
    /// Part of it was dropped at a limit.
    pub is_cut: bool,
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Fragment::from(Rc::new(text)).into()
    }
}

impl From<Fragment> for Value {
    fn from(fragment: Fragment) -> Self {
        let mut value = Self::default();
        value.push_fragment(fragment);
        value
    }
}

impl From<&Field> for Value {
    fn from(field: &Field) -> Self {
        let mut value = Self::default();
        field.fragments().iter().for_each(|fragment| value.push_fragment(fragment.clone()));
        value
    }
}

/// A list of words.
impl<'a> FromIterator<&'a Value> for Value {
    fn from_iter<I: IntoIterator<Item = &'a Value>>(words: I) -> Self {
        let mut list = Self::default();
        words.into_iter().for_each(|word| list.push_word(word));
        list
    }
}

impl Value {
    /// Stands for what `written` expands to.
    pub fn unknown(written: &Text, why: Unknown) -> Self {
        Text::unknown(written.as_str(), why, written.origin.clone()).into()
    }

    pub fn list(words: &[Field]) -> Self {
        let mut list = Self::default();
        words.iter().for_each(|word| list.push_word(&word.into()));
        list
    }

    /// One of `alternatives`, each under its condition. What they all start or end with stays
    /// outside the choice, so a value that grows in branches grows only by what they add.
    pub fn either(alternatives: &[(Option<&Condition>, &Value)]) -> Self {
        let mut either = Self::default();
        let Some((_, first)) = alternatives.first() else {
            return either;
        };
        let values = || alternatives.iter().map(|(_, value)| *value);
        let is_same = |(a, b): &(&Rc<Piece>, &Rc<Piece>)| Rc::ptr_eq(a, b);
        let head = values()
            .map(|other| first.pieces.iter().zip(&other.pieces).take_while(is_same).count());
        let head = head.min().unwrap_or(0);
        let tail = |other: &Value| {
            first.pieces[head..]
                .iter()
                .rev()
                .zip(other.pieces[head..].iter().rev())
                .take_while(is_same)
                .count()
        };
        let tail = values().map(tail).min().unwrap_or(0);
        let middles: Vec<Self> = values()
            .map(|value| Self::of(&value.pieces[head..value.pieces.len() - tail]))
            .collect();
        let all_agree = middles.iter().all(|middle| middle.has_same_texts(&middles[0]));
        let conditional =
            |(middle, (condition, _)): (Self, &(Option<&Condition>, &Value))| match condition {
                Some(condition) if !all_agree => middle.when(condition),
                _ => middle,
            };
        either.push(&Self::of(&first.pieces[..head]));
        either.push(&Self::choice(middles.into_iter().zip(alternatives).map(conditional)));
        either.push(&Self::of(&first.pieces[first.pieces.len() - tail..]));
        values().for_each(|value| either.take_flags(value));
        either
    }

    /// One of `alternatives`. Repeats are dropped, and the empty one comes last.
    pub fn choice(alternatives: impl IntoIterator<Item = Value>) -> Self {
        let (mut choice, mut arms, mut blank, mut readings) =
            (Self::default(), Vec::<Value>::new(), None, 0);
        for alternative in alternatives {
            choice.take_flags(&alternative);
            for arm in alternative.arms() {
                if arm.is_blank() {
                    blank.get_or_insert_with(|| arm.clone());
                } else if arms.iter().any(|other| other.has_same_texts(arm)) {
                } else if readings + arm.readings() >= MAX_READINGS {
                    choice.is_cut = true;
                } else {
                    readings += arm.readings();
                    arms.push(arm.clone());
                }
            }
        }
        arms.extend(blank);
        match arms.as_slice() {
            [] => {}
            [only] => choice.push(only),
            _ => choice.push_piece(Rc::new(Piece::Choice(arms))),
        }
        choice
    }

    pub fn readings(&self) -> usize {
        self.further_readings + 1
    }

    /// What it costs to copy, in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn push(&mut self, other: &Value) {
        self.take_flags(other);
        if self.size + other.size > MAX_VALUE_BYTES && self.size > 0 {
            self.is_cut = true;
            return;
        }
        self.pieces.extend(other.pieces.iter().cloned());
        self.size += other.size;
        self.further_readings = self.further_readings.max(other.further_readings);
        self.has_breaks |= other.has_breaks;
    }

    pub fn push_word(&mut self, word: &Value) {
        self.push(word);
        // A further break would keep a list from sharing its end with the one that it extends.
        if !(word.has_breaks && word.ends_word()) {
            self.push_piece(Rc::new(Piece::Break));
        }
    }

    /// The words of one reading.
    pub fn words(&self, reading: usize) -> Vec<Field> {
        let mut words = Vec::new();
        let mut current = None;
        self.read(reading, &mut words, &mut current);
        words.extend(current);
        words
    }

    /// One reading as one string. Nothing at all has none.
    pub fn text(&self, reading: usize) -> Option<Field> {
        let mut words = self.words(reading);
        if words.len() == 1 { words.pop() } else { Field::join(&words) }
    }

    pub fn texts(&self) -> impl Iterator<Item = Field> {
        (0..self.readings()).filter_map(|reading| self.text(reading))
    }

    /// The string, if it is known and the same in every reading.
    pub fn constant(&self) -> Option<String> {
        let string = |reading| {
            self.text(reading).map_or(Some(String::new()), |text| text.value().map(str::to_owned))
        };
        let first = string(0)?;
        (1..self.readings())
            .all(|reading| string(reading).as_ref() == Some(&first))
            .then_some(first)
    }

    /// What `change` makes of the words of each reading.
    #[must_use]
    pub fn map(&self, mut change: impl FnMut(Vec<Field>) -> Value) -> Self {
        let mut mapped =
            Self::choice((0..self.readings()).map(|reading| change(self.words(reading))));
        mapped.take_flags(self);
        mapped
    }

    /// The same value, which may be something else at run time.
    #[must_use]
    pub fn opened(self) -> Self {
        Self { is_open: true, ..self }
    }

    /// The value as it arrives through the expansion `written`.
    #[must_use]
    pub fn via(&self, written: &Rc<Text>) -> Self {
        self.through(&Passage::Use(Rc::clone(written)))
    }

    #[must_use]
    pub fn when(&self, condition: &Condition) -> Self {
        self.through(&Passage::When(Rc::new(condition.clone())))
    }

    /// Split at white space, as an expansion outside quotes is.
    #[must_use]
    pub fn split(&self) -> Self {
        self.rebuild(&mut |fragment, out| {
            let filled = fragment.text.parseable();
            let spaces = filled.match_indices([' ', '\t', '\n', '\r']).map(|(at, _)| at);
            let mut start = 0;
            for end in spaces.chain([filled.len()]) {
                if start < end {
                    let mut word = fragment.slice(start..end);
                    word.is_list |= word.text.is_wholly_unknown();
                    out.push_fragment(word);
                }
                if end < filled.len()
                    && !out.pieces.last().is_some_and(|last| matches!(**last, Piece::Break))
                {
                    out.push_piece(Rc::new(Piece::Break));
                }
                start = end + 1;
            }
        })
    }

    /// A list as one string, with spaces between its words.
    #[must_use]
    pub fn joined(self) -> Self {
        if self.has_breaks {
            self.map(|words| Field::join(&words).as_ref().map(Self::from).unwrap_or_default())
        } else {
            self
        }
    }

    pub fn is_array(&self) -> bool {
        self.has_breaks
    }

    /// The alternatives, if the whole value is one choice, else the value itself.
    pub(super) fn arms(&self) -> &[Value] {
        match self.pieces.as_slice() {
            [only] if let Piece::Choice(arms) = &**only => arms,
            _ => std::slice::from_ref(self),
        }
    }

    /// What `change` makes of each of [`Value::arms`].
    pub(super) fn map_arms(&self, change: impl FnMut(&Value) -> Option<Value>) -> Self {
        let mut mapped = Self::choice(self.arms().iter().filter_map(change));
        mapped.take_flags(self);
        mapped
    }

    pub(super) fn without_blank(&self) -> Self {
        self.map_arms(|arm| (!arm.is_blank()).then(|| arm.clone()))
    }

    /// Whether it is the empty string in every reading.
    pub(super) fn is_blank(&self) -> bool {
        self.pieces
            .iter()
            .all(|piece| matches!(&**piece, Piece::Text(fragment) if fragment.text.is_empty()))
    }

    /// The fragment, if the value is one unknown and nothing else.
    pub(super) fn lone_unknown(&self) -> Option<&Fragment> {
        let mut solid = self.pieces.iter().filter_map(|piece| match &**piece {
            Piece::Text(fragment) if fragment.text.is_empty() => None,
            Piece::Text(fragment) => Some(Some(fragment)),
            Piece::Choice(_) => Some(None),
            Piece::Break => None,
        });
        solid.next()?.filter(|fragment| fragment.text.is_wholly_unknown() && solid.next().is_none())
    }

    /// The same shape, with whatever `change` pushes in place of each fragment.
    pub(super) fn rebuild(&self, change: &mut impl FnMut(&Fragment, &mut Value)) -> Self {
        let mut out = Self::default();
        out.take_flags(self);
        for piece in &self.pieces {
            match &**piece {
                Piece::Text(fragment) => change(fragment, &mut out),
                Piece::Break => out.push_piece(Rc::clone(piece)),
                Piece::Choice(arms) => {
                    out.push_piece(Rc::new(Piece::Choice(
                        arms.iter().map(|arm| arm.rebuild(change)).collect(),
                    )));
                }
            }
        }
        out
    }

    pub(super) fn push_fragment(&mut self, fragment: Fragment) {
        self.push_piece(Rc::new(Piece::Text(fragment)));
    }

    pub(super) fn take_flags(&mut self, other: &Value) {
        self.is_open |= other.is_open;
        self.is_cut |= other.is_cut;
    }

    /// Whether no reading ends inside a word.
    fn ends_word(&self) -> bool {
        for piece in self.pieces.iter().rev() {
            match &**piece {
                Piece::Choice(arms) if arms.iter().all(Self::ends_word) => {}
                last => return matches!(last, Piece::Break),
            }
        }
        true
    }

    fn of(pieces: &[Rc<Piece>]) -> Self {
        let mut value = Self::default();
        pieces.iter().for_each(|piece| value.push_piece(Rc::clone(piece)));
        value
    }

    fn push_piece(&mut self, piece: Rc<Piece>) {
        self.size += PIECE_BYTES;
        match &*piece {
            Piece::Text(fragment) => self.size += fragment.text.len(),
            Piece::Break => self.has_breaks = true,
            Piece::Choice(arms) => {
                self.size += arms.iter().map(Value::size).sum::<usize>();
                self.has_breaks |= arms.iter().any(Value::is_array);
                self.further_readings =
                    self.further_readings.max(arms.iter().map(Value::readings).sum::<usize>() - 1);
            }
        }
        self.pieces.push(piece);
    }

    fn through(&self, passage: &Passage) -> Self {
        self.rebuild(&mut |fragment, out| out.push_fragment(fragment.through(passage)))
    }

    fn has_same_texts(&self, other: &Value) -> bool {
        let is_same = |(a, b): (&Rc<Piece>, &Rc<Piece>)| match (&**a, &**b) {
            (Piece::Text(a), Piece::Text(b)) => {
                Rc::ptr_eq(&a.text, &b.text)
                    || (a.text.origin.span == b.text.origin.span
                        && a.text.as_str() == b.text.as_str())
            }
            (Piece::Break, Piece::Break) => true,
            (Piece::Choice(ours), Piece::Choice(theirs)) => {
                Rc::ptr_eq(a, b)
                    || (ours.len() == theirs.len()
                        && ours.iter().zip(theirs).all(|(a, b)| a.has_same_texts(b)))
            }
            _ => false,
        };
        self.size == other.size
            && self.pieces.len() == other.pieces.len()
            && self.pieces.iter().zip(&other.pieces).all(is_same)
    }

    fn read(&self, reading: usize, words: &mut Vec<Field>, current: &mut Option<Field>) {
        for piece in &self.pieces {
            match (&**piece, current.as_mut()) {
                (Piece::Text(fragment), Some(word)) => word.push(fragment.clone()),
                (Piece::Text(fragment), None) => *current = Some(Field::new(fragment.clone())),
                (Piece::Break, _) => words.extend(current.take()),
                (Piece::Choice(arms), _) => {
                    let mut rest = reading % arms.iter().map(Value::readings).sum::<usize>();
                    for arm in arms {
                        if rest < arm.readings() {
                            arm.read(rest, words, current);
                            break;
                        }
                        rest -= arm.readings();
                    }
                }
            }
        }
    }
}
