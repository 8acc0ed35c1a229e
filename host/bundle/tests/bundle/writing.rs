use crate::*;
use proptest::prelude::*;
use std::fs;

#[test]
fn bytes_depend_on_content_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (data, path) = (folder.path().join("data"), folder.path().join("out/c.tee"));
    let long: String = (0..100_000u64).map(|number| (number * number).to_string()).collect();
    fs::write(&data, &long).unwrap();
    writer(&[("b", "2")]).add("a", data.clone()).unwrap().write(&path).unwrap();
    assert!(fs::read(&path).unwrap() == writer(&[("a", &long), ("b", "2")]).to_bytes().unwrap());
    assert_eq!(fs::metadata(&path).unwrap().permissions(), fs::metadata(&data).unwrap().permissions());

    let mut archive = zip::ZipArchive::new(fs::File::open(&path).unwrap()).unwrap();
    assert_eq!(archive.by_index(0).unwrap().last_modified().unwrap().year(), 1980);
    assert_eq!(Bundle::open(&path).unwrap().manifest().format, Some(1));
}

#[test]
fn what_could_not_be_opened_is_not_written() {
    for path in ["", "../a", "/a", "a\\b", "a//b", "./a", "a/", "case.wasm", "teebox.toml"] {
        assert!(writer(&[]).add(path, Vec::new()).is_err(), "{path}");
    }
    refused(writer(&[("a", ""), ("a/b", "")]).to_bytes(), "both a file and a folder");
    refused(BundleWriter::new(&Manifest { name: "a/b".into(), ..manifest() }, Vec::new()), "slash");
    let mut many = writer(&[]);
    for number in 2..=teebox_bundle::MAX_ENTRIES {
        many.add(&number.to_string(), Vec::new()).unwrap();
    }
    refused(many.to_bytes(), "limit of 100,000 entries");
}

#[test]
fn a_failure_keeps_the_earlier_bundle() {
    let folder = tempfile::tempdir().unwrap();
    let (big, path) = (folder.path().join("big"), folder.path().join("c.tee"));
    writer(&[("a", "1")]).write(&path).unwrap();
    refused(writer(&[]).add("big", big.clone()).unwrap().write(&path), "cannot read");
    fs::File::create(&big).unwrap().set_len(teebox_bundle::MAX_BYTES).unwrap();
    refused(writer(&[]).add("big", big).unwrap().write(&path), "limit of 1 GiB");
    assert_eq!(Bundle::open(&path).unwrap().files().collect::<Vec<_>>(), ["a"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_written_is_read(files in prop::collection::btree_map("([ab é]{1,2}/){0,3}[x試.]{0,2}x", "(?s).{0,50}", 0..6)) {
        let files: Vec<_> = files.iter().map(|(name, text)| (&**name, &**text)).collect();
        let bundle = open(writer(&files).to_bytes().unwrap()).unwrap();
        prop_assert!(bundle.files().eq(files.iter().map(|(name, _)| *name)));
        for (name, text) in files {
            prop_assert_eq!(bundle.read(name), Ok(Some(text.as_bytes().to_vec())));
        }
    }
}
