//! Conformance tests for MQTT 3.1.1 servers: our own reading of the OASIS standard.

mod forms;
mod groups;
mod tester;

use teebox_sdk::prelude::*;

#[case(proformas = crate::forms::PROFORMAS)]
mod mqtt311 {
    use crate::tester::Lab;

    #[setup]
    fn open() -> Lab {
        Lab::new()
    }

    #[teardown]
    fn tidy(lab: Lab) {
        lab.tidy();
    }

    // Tests start in this order. The slowest wait comes early. Retained messages and subscriptions to all topics come
    // last, since on a faulty server they disturb other clients.
    #[group]
    use crate::groups::basic;

    #[group]
    use crate::groups::keep_alive;

    #[group]
    use crate::groups::session;

    #[group]
    use crate::groups::access;

    #[group]
    use crate::groups::connect;

    #[group]
    use crate::groups::encoding;

    #[group]
    use crate::groups::publish;

    #[group]
    use crate::groups::qos;

    #[group]
    use crate::groups::unsubscribe;

    #[group]
    use crate::groups::subscribe;

    #[group]
    use crate::groups::will;

    #[group]
    use crate::groups::retain;

    #[group]
    use crate::groups::wildcards;
}
