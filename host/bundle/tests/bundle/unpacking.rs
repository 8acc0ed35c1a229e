use crate::*;
use std::fs;
use std::path::Path;

fn names(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn eight_at_once_each_see_the_whole() {
    let files: Vec<_> = (0..100).map(|number| format!("d/{}/{number}", number % 7)).collect();
    let bytes = zipped(&files.iter().map(|name| (&**name, &**name)).collect::<Vec<_>>());
    let cache = tempfile::tempdir().unwrap();
    let start = std::sync::Barrier::new(8);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let bundle = open(bytes.clone()).unwrap();
                start.wait();
                let folder = bundle.unpack(cache.path()).unwrap();
                assert_eq!(names(&folder), ["d"]);
                files.iter().for_each(|name| assert_eq!(&fs::read_to_string(folder.join(name)).unwrap(), name));
            });
        }
    });
    assert_eq!(names(cache.path()), [teebox_bundle::digest(&bytes)]);
}

#[test]
fn a_whole_folder_is_kept_and_a_damaged_one_replaced() {
    let cache = tempfile::tempdir().unwrap();
    let bundle = open(zipped(&[("a", "right")])).unwrap();
    let folder = bundle.unpack(cache.path().join("new")).unwrap();
    let file = folder.join("a");
    fs::File::options().write(true).open(&file).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    bundle.unpack(cache.path().join("new")).unwrap();
    assert_eq!(fs::metadata(&file).unwrap().modified().unwrap(), std::time::UNIX_EPOCH);

    let damages: [fn(&Path) -> std::io::Result<()>; 2] =
        [|file| fs::write(file, "wrong"), |file| fs::remove_file(file)];
    for damage in damages {
        damage(&file).unwrap();
        fs::create_dir_all(folder.with_extension("partial").join("a")).unwrap();
        assert_eq!(bundle.unpack(cache.path().join("new")).unwrap(), folder);
        assert_eq!(fs::read_to_string(&file).unwrap(), "right");
    }
}

#[test]
fn an_empty_workdir_exists() {
    let cache = tempfile::tempdir().unwrap();
    let manifest = Manifest { workdir: Some("./a/b/.".into()), ..manifest() };
    let bundle = open(BundleWriter::new(&manifest, Vec::new()).unwrap().to_bytes().unwrap()).unwrap();
    assert!(bundle.unpack(cache.path()).unwrap().join("a/b").is_dir());
}

#[test]
fn a_failure_leaves_nothing() {
    let cache = tempfile::tempdir().unwrap();
    let bundle = open(declaring(zipped(&[("a", "fine"), ("bomb", &"0".repeat(100_000))]), 10)).unwrap();
    refused(bundle.unpack(cache.path()), "`bomb` in the bundle is corrupt");
    assert_eq!(names(cache.path()), [format!("{}.lock", bundle.digest())]);
    fs::write(cache.path().join("file"), "").unwrap();
    refused(bundle.unpack(cache.path().join("file")), "TEEBOX_CACHE");
}
