//! Holds what the pages will need at the end: in memory while that is little, then in a file without a name.

use crate::files::naming;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::PathBuf;

const IN_MEMORY: usize = 4 << 20;
const READ_AHEAD: usize = 16 << 10;

/// Where a `T` lies in the spool.
pub struct Ticket<T> {
    offset: u64,
    pub length: usize,
    kind: PhantomData<fn() -> T>,
}

pub struct Spool {
    /// The run's folder, since the system's temporary one may be memory.
    dir: PathBuf,
    file: Option<File>,
    in_file: u64,
    tail: Vec<u8>,
    /// The part of the file that was read last, and its offset. Pages mostly ask in the order of writing.
    window: RefCell<(u64, Vec<u8>)>,
}

impl Spool {
    pub fn new(dir: PathBuf) -> Self {
        Spool { dir, file: None, in_file: 0, tail: Vec::new(), window: RefCell::default() }
    }

    pub fn put<T: Serialize>(&mut self, value: &T) -> io::Result<Ticket<T>> {
        if self.tail.len() > IN_MEMORY {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile_in(&self.dir).map_err(naming(&self.dir))?),
            };
            file.seek(SeekFrom::End(0))?;
            file.write_all(&self.tail).map_err(naming(&self.dir))?;
            self.in_file += self.tail.len() as u64;
            self.tail.clear();
        }
        let start = self.tail.len();
        serde_json::to_writer(&mut self.tail, value)?;
        Ok(Ticket { offset: self.in_file + start as u64, length: self.tail.len() - start, kind: PhantomData })
    }

    pub fn get<T: DeserializeOwned>(&self, ticket: &Ticket<T>) -> io::Result<T> {
        match self.file.as_ref() {
            Some(mut file) if ticket.offset < self.in_file => {
                let (start, text) = &mut *self.window.borrow_mut();
                if ticket.offset < *start || ticket.offset + ticket.length as u64 > *start + text.len() as u64 {
                    *start = ticket.offset;
                    text.resize(ticket.length.max(READ_AHEAD.min((self.in_file - *start) as usize)), 0);
                    file.seek(SeekFrom::Start(*start))?;
                    file.read_exact(text)?;
                }
                Ok(serde_json::from_slice(&text[(ticket.offset - *start) as usize..][..ticket.length])?)
            }
            _ => Ok(serde_json::from_slice(&self.tail[(ticket.offset - self.in_file) as usize..][..ticket.length])?),
        }
    }

    pub fn get_all<T: DeserializeOwned>(&self, tickets: &[Ticket<T>]) -> io::Result<Vec<T>> {
        tickets.iter().map(|ticket| self.get(ticket)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_from_file_and_memory_in_any_order() {
        let dir = tempfile::tempdir().unwrap();
        let mut spool = Spool::new(dir.path().to_owned());
        let value = |n: usize| n.to_string().repeat(if n.is_multiple_of(100) { READ_AHEAD } else { 500 });
        let tickets: Vec<_> = (0..3000).map(|n| spool.put(&value(n)).unwrap()).collect();
        assert!(spool.in_file > 0 && !spool.tail.is_empty());
        for n in (0..3000).chain((0..3000).rev()).chain((0..3000).map(|n| n * 7 % 3000)) {
            assert_eq!(spool.get(&tickets[n]).unwrap(), value(n));
        }
    }
}
