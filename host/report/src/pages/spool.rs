//! Holds what the pages will need at the end: in memory while that is little, then in a file without a name.

use crate::files::naming;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::PathBuf;

const IN_MEMORY: usize = 4 << 20;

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
}

impl Spool {
    pub fn new(dir: PathBuf) -> Self {
        Spool { dir, file: None, in_file: 0, tail: Vec::new() }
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
                let mut text = vec![0; ticket.length];
                file.seek(SeekFrom::Start(ticket.offset))?;
                file.read_exact(&mut text)?;
                Ok(serde_json::from_slice(&text)?)
            }
            _ => Ok(serde_json::from_slice(&self.tail[(ticket.offset - self.in_file) as usize..][..ticket.length])?),
        }
    }

    pub fn get_all<T: DeserializeOwned>(&self, tickets: &[Ticket<T>]) -> io::Result<Vec<T>> {
        tickets.iter().map(|ticket| self.get(ticket)).collect()
    }
}
