//! The generated bindings. A world's exports are linked only through its export macro, and an import only if it is
//! called, so a case takes nothing of a model's world, nor the reverse.

pub mod case {
    wit_bindgen::generate!({
        path: "wit",
        world: "case",
        pub_export_macro: true,
        export_macro_name: "export_case_world",
        additional_derives: [PartialEq],
    });
}

pub mod model {
    wit_bindgen::generate!({
        path: "wit",
        world: "model-plugin",
        pub_export_macro: true,
        export_macro_name: "export_model_world",
        with: { "teebox:plugin/types@1.0.0": crate::bindings::types },
    });
}

pub use case::exports::teebox::plugin::suite;
pub use case::teebox::plugin::{recorder, types};
