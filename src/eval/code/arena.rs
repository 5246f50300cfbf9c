//! Tables whose items refer to each other by typed index, so that cycles need no shared ownership.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($name:ident),*) => {$(
        /// Ids grow, so a smaller one belongs to an older item.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl Id for $name {
            fn new(index: usize) -> Self {
                // The step budget keeps every table far smaller than this.
                Self(u32::try_from(index).unwrap_or(u32::MAX))
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids!(CallId, ClassId, ClosureId, ModuleId, ObjectId, ScalarId, ScopeId, TestId, UnionId);

pub struct Arena<I, T> {
    items: Vec<T>,
    id: PhantomData<I>,
}

impl<I, T> Default for Arena<I, T> {
    fn default() -> Self {
        Self { items: Vec::new(), id: PhantomData }
    }
}

impl<I: Id, T> Arena<I, T> {
    pub fn add(&mut self, item: T) -> I {
        let id = self.next_id();
        self.items.push(item);
        id
    }

    /// The id that the next item will get.
    pub fn next_id(&self) -> I {
        I::new(self.items.len())
    }

    pub fn range(&self, ids: &Range<I>) -> impl Iterator<Item = (I, &T)> + use<'_, I, T> {
        (ids.start.index()..ids.end.index()).map(|index| (I::new(index), &self.items[index]))
    }
}

impl<I: Id, T> Index<I> for Arena<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.items[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Arena<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.index()]
    }
}
