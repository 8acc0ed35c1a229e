//! Run it with `teebox run kv`, or on a store of your own with `teebox run kv-contract --service FILE`.

use example::kv::store::{Bucket, Error, capacity};
use teebox_sdk::prelude::*;

teebox_sdk::bindings!({
    path: "wit",
    inline: "package example:contract; world client { import example:kv/store@1.0.0; }",
    world: "example:contract/client",
    additional_derives: [PartialEq],
    generate_all,
});

/// Adds keys until there is room for no more.
fn fill(bucket: &Bucket) -> Result {
    for number in 0..capacity() {
        bucket.set(&format!("key{number}"), b"old")?;
    }
    Ok(())
}

#[case]
mod contract {
    use super::*;

    /// No test cleans up: each has a store of its own.
    #[setup]
    fn open() -> Bucket {
        Bucket::new("main")
    }

    #[test]
    fn starts_empty(bucket: &Bucket) {
        check_eq!(bucket.get("key"), None);
        check!(bucket.keys("").is_empty());
    }

    #[test]
    #[row(text: "key", b"value")]
    #[row(empty: "key", b"")]
    #[row(binary: "ключ\0🔑", &[0, 255, 128])]
    #[row(large: "key", &vec![7; 1 << 20])]
    fn gives_back(bucket: &Bucket, key: &str, value: &[u8]) -> Result {
        bucket.set(key, value)?;
        check_eq!(bucket.get(key).as_deref(), Some(value));
        Ok(())
    }

    #[test]
    fn overwrites(bucket: &Bucket) -> Result {
        bucket.set("key", b"old")?;
        bucket.set("key", b"new")?;
        check_eq!(bucket.get("key"), Some(b"new".to_vec()));
        Ok(())
    }

    #[test]
    fn deletes_once(bucket: &Bucket) -> Result {
        bucket.set("key", b"value")?;
        check!(bucket.delete("key"));
        check!(!bucket.delete("key"));
        check_eq!(bucket.get("key"), None);
        Ok(())
    }

    #[test]
    fn refuses_an_empty_key(bucket: &Bucket) {
        check_eq!(bucket.set("", b"value"), Err(Error::EmptyKey));
    }

    #[test]
    fn lists_keys_in_order(bucket: &Bucket) -> Result {
        for key in ["ab", "ba", "a"] {
            bucket.set(key, b"")?;
        }
        check_eq!(bucket.keys("a"), ["a", "ab"]);
        Ok(())
    }

    #[test]
    fn keeps_buckets_apart(bucket: &Bucket) -> Result {
        bucket.set("key", b"value")?;
        check_eq!(Bucket::new("other").get("key"), None);
        Ok(())
    }

    #[test]
    fn keeps_keys_after_a_handle_is_dropped(bucket: &Bucket) -> Result {
        Bucket::new("main").set("key", b"value")?;
        check_eq!(bucket.get("key"), Some(b"value".to_vec()));
        Ok(())
    }

    mod when_full {
        use super::*;

        #[test]
        fn refuses_a_new_key(bucket: &Bucket) -> Result {
            fill(bucket)?;
            check_eq!(bucket.set("one more", b""), Err(Error::Full(capacity())));
            check_eq!(bucket.get("one more"), None);
            Ok(())
        }

        #[test]
        fn still_overwrites(bucket: &Bucket) -> Result {
            fill(bucket)?;
            check_eq!(bucket.set("key0", b"new"), Ok(()));
            Ok(())
        }

        #[test]
        fn has_room_after_a_delete(bucket: &Bucket) -> Result {
            fill(bucket)?;
            bucket.delete("key0");
            check_eq!(bucket.set("one more", b""), Ok(()));
            Ok(())
        }
    }

    /// The property `capacity` tells the suite what the service was given as its setting.
    #[test]
    fn has_the_configured_capacity() -> Result {
        check_eq!(capacity(), property("capacity").map_or(Ok(100), |text| text.parse())?);
        Ok(())
    }
}
