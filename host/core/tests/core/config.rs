use crate::{refused, seeded, source};
use proptest::prelude::*;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use teebox_core::Diagnostic;
use teebox_core::config::*;

fn parse(body: &str) -> Result<Config, Diagnostic> {
    Config::parse(&source("configs/c.xml", &format!("<config format='1'>\n{body}</config>")))
}

fn merged(bodies: &[&str]) -> Config {
    let mut config = Config::default();
    bodies.iter().for_each(|body| config.merge(&parse(body).unwrap()));
    config
}

#[test]
fn reads_every_element() {
    let config = parse(
        r#"<property name="greeting" value=""/><property name="token" from-env="API_TOKEN"/>
        <service name="kv" version="^1" digest="any"><setting name="capacity" value="10"/></service>
        <service path="out/store.wasm"/>
        <grant network="[::1]:*"/><grant dir="fixtures" as="/f" write="true"/><grant dir="/abs"/>
        <process ready="localhost:1883" ready-timeout="2m"><arg>
          sh
        </arg><arg> a </arg><arg/><arg><![CDATA[a && b]]></arg></process>
        <limits timeout="10s" memory="256MiB"/><limits tmp="1k"/>
        <conformance pics="b.pics" bit="omit"/>
        <known-failure test="retain::*" reason="bug"/>"#,
    )
    .unwrap();
    assert_eq!(config.property("greeting").unwrap().value, PropertyValue::Text(String::new()));
    assert_eq!(config.property("token").unwrap().value, PropertyValue::FromEnv("API_TOKEN".into()));
    let [kv, store] = &config.services[..] else { panic!() };
    assert_eq!((&kv.digest.as_ref().unwrap().value, &*kv.settings[0].value), (&Pin::Any, "10"));
    assert_eq!((&*store.name, &*store.path.as_ref().unwrap().resolved), ("store", Path::new("configs/out/store.wasm")));
    assert_eq!(
        config.grants.iter().map(|grant| grant.access.to_string()).collect::<String>(),
        r#"<grant network="[::1]:*"/><grant dir="fixtures" as="/f" write="true"/><grant dir="/abs" write="false"/>"#
    );
    let process = &config.processes[0];
    assert_eq!(process.args, ["sh", " a ", "", "a && b"]);
    assert_eq!((&*process.folder, process.ready_timeout), (Path::new("configs"), Duration::from_secs(120)));
    let limits = Limits { timeout: Duration::from_secs(10), memory: 256 << 20, tmp: 1024, attachments: 64 << 20 };
    assert_eq!(config.limits.effective(), limits);
    assert_eq!(config.limits.settings().map(|row| row.origin)[2..], ["configs/c.xml:9", "default"]);
    assert_eq!(config.conformance.pics.unwrap().resolved, Path::new("configs/b.pics"));
    assert_eq!(config.conformance.bit.unwrap().value, Bit::Omit);
    assert!(config.known_failures[0].test.matches("retain::one"));
}

#[test]
fn a_bad_element_gets_its_line_and_remedy() {
    for (body, remedy) in [
        ("<property name='a'/>", "either `value` or `from-env`"),
        ("<property name='a' value='1' from-env='A'/>", "remove one"),
        ("<property name='a=b' value='1'/>", "without `=`"),
        ("<property name='a' value='1'/><property name='a' value='2'/>", "given twice"),
        ("<limits tmp='1k'/><limits tmp='2k'/>", "given twice"),
        ("<limits memory='512'/>", "ambiguous"),
        ("<service/>", "add name="),
        ("<service name='../x'/>", "may not"),
        ("<service path='a.wasm' version='1'/>", "remove one"),
        ("<service name='a'><seting/></service>", "did you mean <setting>?"),
        ("<grant network='a:1' write='true'/>", "unknown attribute `write`"),
        ("<grant dir=''/>", "may not be empty"),
        ("<grant dir='a' as='b'/>", "absolute path"),
        ("<process/>", "names no program"),
        ("<process>redis-server</process>", "unexpected text"),
        ("<process ready='a:*'><arg>x</arg></process>", "one port"),
        ("<process ready-timeout='1s'><arg>x</arg></process>", "add ready="),
        ("<require feature='os.nmae' value='linux'/>", "did you mean `os.name`?"),
        ("<require feature='arch'/>", "add value="),
        ("<known-failure test='a'/>", "add reason="),
        ("<conformance bit='last'/>", "`first`, `only`, `omit`"),
    ] {
        refused(parse(body), &["c.xml:2:", remedy]);
    }
}

#[test]
fn endpoints_are_normalised() {
    for (text, shown) in
        [("Example.ORG.:80", "example.org:80"), ("[::ffff:127.0.0.1]:1", "127.0.0.1:1"), ("[0::1]:*", "[::1]:*")]
    {
        assert_eq!(text.parse::<Endpoint>().unwrap().to_string(), shown);
    }
    for bad in
        ["host", "[::1]", "::1:80", ":80", "*:80", "a:0", "a:65536", "a:", "http://a:80", "127.1:80", "a b:1", "[a]:1"]
    {
        assert!(bad.parse::<Endpoint>().is_err(), "{bad}");
    }
    let admits = |text: &str| text.parse::<Endpoint>().unwrap().admits_port(80);
    assert_eq!(["a:80", "a:*", "a:65535"].map(admits), [true, true, false]);
}

#[test]
fn requirements_say_why_they_do_not_hold() {
    let unmet = |attributes: &str| {
        parse(&format!("<require {attributes}/>")).unwrap().requirements[0]
            .unmet(|name| (name == "a").then_some("hush"))
    };
    let os = format!("feature='os.name' value='{}'", std::env::consts::OS.to_uppercase());
    let arch = format!("feature='arch' value='{}'", std::env::consts::ARCH);
    for met in [&os, &arch, "feature='teebox.version' value='>=0.1'", "property='a'", "property='a' value='hush'"] {
        assert_eq!(unmet(met), None);
    }
    assert_eq!(unmet("property='a' value='b'").unwrap(), "requires property `a` to be `b` (configs/c.xml:2)");
    for absent in [
        "feature='os.name' value='plan9'",
        "feature='arch' value='vax'",
        "feature='teebox.version' value='^99'",
        "property='b'",
    ] {
        assert!(unmet(absent).is_some(), "{absent}");
    }
}

#[test]
fn later_wins_by_name_and_attribute_and_the_rest_adds_up() {
    let adding = "<grant network='a:1'/><require property='p'/><process><arg>x</arg></process><known-failure test='t' reason='r'/>";
    let first = "<limits timeout='1s' tmp='1k'/><conformance pics='a' pixit='b'/>\
                 <service name='s' version='1' digest='any'><setting name='a' value='1'/><setting name='b' value='1'/></service>";
    let second =
        "<limits timeout='2s'/><conformance pixit='c'/><service name='s'><setting name='b' value='2'/></service>";
    let config = merged(&[first, adding, second, adding]);
    assert_eq!(
        [config.grants.len(), config.requirements.len(), config.processes.len(), config.known_failures.len()],
        [2; 4]
    );
    assert_eq!(config.limits.effective(), Limits { timeout: Duration::from_secs(2), tmp: 1024, ..Limits::default() });
    assert_eq!(
        [config.conformance.pics, config.conformance.pixit].map(|path| path.unwrap().written),
        ["a", "c"].map(Path::new)
    );
    let [service] = &config.services[..] else { panic!() };
    assert!(service.version.is_some() && service.digest.is_some());
    assert_eq!(service.settings.iter().map(|setting| &*setting.value).collect::<Vec<_>>(), ["1", "2"]);

    let replaced = merged(&[first, "<service name='s' path='other.wasm'/>"]).services.remove(0);
    assert_eq!((replaced.version, replaced.digest, replaced.settings.len()), (None, None, 2));
}

#[test]
fn a_bundle_gives_itself_nothing() {
    let check = |body: &str| parse(body).unwrap().check_internal("my case", &Limits::default());
    for line in [
        r#"<grant network="127.0.0.1:1"/>"#,
        r#"<grant dir="data" write="true"/>"#,
        r#"<property name="t" from-env="TOKEN"/>"#,
        r#"<process><arg>true</arg></process>"#,
        r#"<service path="s.wasm"/>"#,
        r#"<service name="s" digest="any"/>"#,
        r#"<conformance pics="a"/>"#,
        r#"<conformance pixit="a"/>"#,
        r#"<limits timeout="60001ms"/>"#,
        r#"<limits memory="513MiB"/>"#,
        r#"<limits tmp="257MiB"/>"#,
        r#"<limits attachments="65MiB"/>"#,
    ] {
        let error = check(line).unwrap_err();
        assert!(error.remedy().unwrap().ends_with(&format!("configs/config_my case_.xml:\n{line}")), "{error}");
    }
    let pinned = Config::parse(&source("config.xml", "<config digest='any'/>")).unwrap();
    refused(pinned.check_internal("c", &Limits::default()), &["vouch"]);
    check(
        "<limits timeout='60s' memory='512MiB' tmp='256MiB' attachments='64MiB'/><property name='a' value='b'/>\
         <service name='s' version='1'/><conformance bit='only'/><require property='a'/>",
    )
    .unwrap();
    let operator = Limits { timeout: Duration::from_secs(5), memory: 1 << 30, ..Limits::default() };
    parse("<limits memory='1GiB'/>").unwrap().check_internal("c", &operator).unwrap();
    refused(parse("<limits timeout='6s'/>").unwrap().check_internal("c", &operator), &["the operator's 5s"]);
}

#[test]
fn a_model_element_is_held_to_its_forms() {
    let form = SettingForm { name: "redact".into(), required: vec!["pattern".into()], optional: vec!["with".into()] };
    let models = [ModelForms { model: "reference".into(), forms: vec![form] }];
    let config = merged(&[
        "<reference><redact pattern='a'/></reference>",
        "<reference><redact pattern='b' with=''/></reference>",
    ]);
    config.check_model_elements(&models).unwrap();
    assert_eq!(
        config.model_settings("reference").map(|setting| &*setting.attributes[0].value).collect::<String>(),
        "ab"
    );
    assert_eq!(config.model_settings("xunit").count(), 0);
    for (body, remedy) in [
        ("<proprety/>", "did you mean <property>?"),
        ("<refrence/>", "did you mean <reference>?"),
        ("<reference><redcat/></reference>", "did you mean <redact>?"),
        ("<reference><redact/></reference>", "add pattern="),
        ("<reference><redact pattern='a' wiht='b'/></reference>", "did you mean `with`?"),
    ] {
        refused(parse(body).unwrap().check_model_elements(&models), &["c.xml:2:", remedy]);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn each_property_has_its_last_value(layers in prop::collection::vec(prop::collection::btree_map("[a-e]", "[0-9]", 0..5), 0..5)) {
        let mut config = Config::default();
        for layer in &layers {
            let properties = layer.iter().map(|(name, value)| format!("{name}={value}").parse().unwrap()).collect();
            config.merge(&Config { properties, ..Config::default() });
        }
        let expected: BTreeMap<_, _> = layers.into_iter().flatten().collect();
        prop_assert_eq!(config.properties.len(), expected.len());
        for (name, value) in expected {
            prop_assert_eq!(&config.property(&name).unwrap().value, &PropertyValue::Text(value));
        }
    }
}
