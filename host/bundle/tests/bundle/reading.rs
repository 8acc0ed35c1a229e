use crate::*;
use proptest::prelude::*;
use teebox_bundle::{Header, MAX_BYTES, MAX_ENTRIES, MAX_FILE_BYTES};

fn stored(entries: &[(&str, &str)]) -> Vec<u8> {
    zip(CompressionMethod::Stored, entries.iter().copied()).finish().unwrap().into_inner()
}

#[test]
fn a_bundle_outlives_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("c.tee");
    writer(&[("b", "2"), ("a/é", "1"), ("config.xml", "<config><property name='p' value='v'/></config>")])
        .write(&path)
        .unwrap();
    let (bundle, header) = (Bundle::open(&path).unwrap(), Header::read(&path).unwrap());
    assert_eq!(bundle.header(), &header);
    assert_eq!(header.digest, blake3::hash(&std::fs::read(&path).unwrap()).to_string());
    assert!(header.config().unwrap().properties[0].origin.to_string().ends_with("c.tee/config.xml:1"));
    std::fs::write(&path, "gone").unwrap();
    let shared = &bundle;
    std::thread::scope(|scope| scope.spawn(|| assert_eq!(shared.component().unwrap(), b"wasm")).join().unwrap());
    assert_eq!(bundle.files().collect::<Vec<_>>(), ["a/é", "b"]);
    assert_eq!((bundle.read("a/é"), bundle.read("case.wasm")), (Ok(Some(b"1".to_vec())), Ok(None)));
    refused(Header::read(&path), "not a whole zip file");
    refused(Bundle::open(folder.path()), "no regular file");
    refused(Bundle::open(folder.path().join("absent")), "cannot read");
}

#[test]
fn zips_made_by_hand_read_alike() {
    for (top, slash) in [("", "/"), ("./", "/"), ("my case/", "/"), ("a/b/", "/"), ("top\\", "\\")] {
        let files =
            [("teebox.toml", MANIFEST), ("case.wasm", "wasm"), ("d/", ""), ("d/teebox.toml", "x"), (".DS_Store", "")];
        let files = files.map(|(name, text)| (format!("{top}{}", name.replace('/', slash)), text));
        let mut entries: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), *text)).collect();
        entries.extend([("__MACOSX/top/._teebox.toml", "junk"), ("._top", "junk"), ("d/._a.ref", "junk")]);
        let bundle = open(stored(&entries)).unwrap();
        assert_eq!((bundle.manifest(), bundle.files().collect()), (&manifest(), vec!["d/teebox.toml"]));
    }
    let prebuilt = stored(&[("teebox.toml", &format!("{MANIFEST}component = './out/p.wasm'")), ("out/p.wasm", "wasm")]);
    assert_eq!(open(prebuilt).unwrap().component().unwrap(), b"wasm");
}

#[test]
fn paths_stay_inside_and_apart() {
    for name in ["../x", "a/../../x", "..\\x", "a\\..\\..\\x", "/x", "\\x", "C:\\x", "C:x", "../", "__MACOSX/../../x"] {
        refused(open(zipped(&[(name, "")])), "leaves the bundle");
    }
    refused(open(zipped(&[("a/b", ""), ("a\\b", "")])), "twice");
    refused(open(zipped(&[("./case.wasm", "")])), "twice");
    refused(open(zipped(&[("a", ""), ("a-", ""), ("a/b/c", "")])), "both a file and a folder");
    refused(open(zipped(&[(&"a".repeat(256), "")])), "longer than the limit");
    assert!(open(zipped(&[(&"a".repeat(255), "")])).is_ok());

    let mut same = zipped(&[("case.wasX", "")]);
    while let Some(at) = same.windows(4).position(|window| window == b"wasX") {
        same[at + 3] = b'm';
    }
    refused(open(same), "two entries of one name");

    let mut linked = zip(CompressionMethod::Stored, [("teebox.toml", MANIFEST), ("case.wasm", "")]);
    linked.add_symlink("link", "elsewhere", SimpleFileOptions::default()).unwrap();
    refused(open(linked.finish().unwrap().into_inner()), "symbolic link, `link`");
}

#[test]
fn a_missing_or_bad_part_is_named() {
    refused(open(stored(&[("case.wasm", "")])), "no teebox.toml");
    refused(open(stored(&[("teebox.toml", MANIFEST)])), "no case.wasm");
    refused(open(stored(&[("a/teebox.toml", MANIFEST), ("case.wasm", "")])), "lies outside `a/`");
    refused(open(stored(&[("teebox.toml", "format = 2")])), "c.tee/teebox.toml:1:10");
    refused(open(Vec::new()), "not a whole zip file");
}

#[test]
fn a_bundle_may_hold_1_gib() {
    let rest = (MAX_BYTES as usize - MANIFEST.len() - "wasm".len()) as u32;
    assert!(open(declaring(zipped(&[("big", "x")]), rest)).is_ok());
    refused(open(declaring(zipped(&[("big", "x")]), rest + 1)), "limit of 1 GiB");
    refused(open(declaring(zipped(&[("config.xml", "x")]), (16 << 20) + 1)), "limit of 16 MiB");

    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    refused(Bundle::open(&file), "limit of 1 GiB");
}

#[test]
fn a_false_size_is_found_when_the_file_is_inflated() {
    for size in [10, 99_999, 100_001] {
        let bundle = open(declaring(zipped(&[("bomb", &"0".repeat(100_000))]), size)).unwrap();
        refused(bundle.read("bomb"), "`bomb` in the bundle is corrupt");
        refused(bundle.verify(), "`bomb` in the bundle is corrupt");
    }
}

#[test]
fn a_bundle_may_hold_100_000_entries() {
    let names: Vec<_> = (3..=MAX_ENTRIES).map(|number| number.to_string()).collect();
    let entries =
        [("teebox.toml", MANIFEST), ("case.wasm", "")].into_iter().chain(names.iter().map(|name| (&**name, "")));
    let full = zip(CompressionMethod::Stored, entries).finish().unwrap();
    assert_eq!(open(full.get_ref().clone()).unwrap().files().len(), MAX_ENTRIES - 2);
    let mut over = ZipWriter::new_append(full).unwrap();
    over.start_file("one more", SimpleFileOptions::default()).unwrap();
    let mut over = over.finish().unwrap().into_inner();
    // The refusal comes from the end record alone.
    let records = over.len() - 98;
    over[..records].fill(0);
    refused(open(over), "limit of 100,000 entries");

    let deep: Vec<_> = (0..201).map(|number| format!("{number}/{}f", "d/".repeat(499))).collect();
    let deep: Vec<_> = deep.iter().map(|name| (&**name, "")).collect();
    assert!(open(zipped(&deep[..200])).is_ok());
    refused(open(zipped(&deep)), "limit of 100,000 entries");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn damage_never_changes_content_unnoticed(at in any::<prop::sample::Index>(), flip in 1..=255u8, cut in any::<bool>()) {
        let mut bytes = writer(&[("data", "some text")]).to_bytes().unwrap();
        let at = at.index(bytes.len());
        if cut { bytes.truncate(at) } else { bytes[at] ^= flip }
        if let Ok(bundle) = open(bytes) {
            prop_assert_eq!(&bundle.manifest().name, "c");
            prop_assert!(bundle.component().ok().is_none_or(|component| component == b"wasm"));
            prop_assert!(bundle.read("data").ok().flatten().is_none_or(|data| data == b"some text"));
        }
    }
}
