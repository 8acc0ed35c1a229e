//! A store in memory. It knows nothing of teebox.

use exports::example::kv::store::{Error, Guest, GuestBucket};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

wit_bindgen::generate!({ path: "wit", generate_all });

type Entries = Rc<RefCell<BTreeMap<String, Vec<u8>>>>;

thread_local! {
    static BUCKETS: RefCell<BTreeMap<String, Entries>> = RefCell::default();
}

struct Store;

impl Guest for Store {
    type Bucket = Bucket;

    fn capacity() -> u32 {
        let setting = wasi::config::store::get("capacity").expect("the settings can be read");
        setting.map_or(100, |text| text.parse().expect("the capacity is a number"))
    }
}

struct Bucket(Entries);

impl GuestBucket for Bucket {
    fn new(name: String) -> Self {
        Bucket(BUCKETS.with_borrow_mut(|buckets| Rc::clone(buckets.entry(name).or_default())))
    }

    fn get(&self, key: String) -> Option<Vec<u8>> {
        self.0.borrow().get(&key).cloned()
    }

    fn set(&self, key: String, value: Vec<u8>) -> Result<(), Error> {
        let (mut entries, capacity) = (self.0.borrow_mut(), Store::capacity());
        if key.is_empty() {
            return Err(Error::EmptyKey);
        }
        if entries.len() >= capacity as usize && !entries.contains_key(&key) {
            return Err(Error::Full(capacity));
        }
        entries.insert(key, value);
        Ok(())
    }

    fn delete(&self, key: String) -> bool {
        self.0.borrow_mut().remove(&key).is_some()
    }

    fn keys(&self, prefix: String) -> Vec<String> {
        self.0.borrow().keys().filter(|key| key.starts_with(&prefix)).cloned().collect()
    }
}

export!(Store);
