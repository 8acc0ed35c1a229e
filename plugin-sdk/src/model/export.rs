//! Serves the `model` interface from a [`Model`].

use super::{Model, ModelInfo, Page, SelectedTest};
use crate::bindings::model::exports::teebox::plugin::model::Guest;
use std::marker::PhantomData;

/// Makes a type that implements [`Model`](crate::model::Model) the component's model.
#[macro_export]
macro_rules! export_model {
    ($model:ty) => {
        const _: () = {
            type Exported = $crate::__private::ExportedModel<$model>;
            #[cfg(target_family = "wasm")]
            $crate::__private::model_bindings::export_model_world!(
                Exported with_types_in $crate::__private::model_bindings
            );
            // Keeps the model in use where it is built for native unit tests.
            let _: Option<Exported> = None;
        };
    };
}

pub struct ExportedModel<M>(PhantomData<M>);

impl<M: Model> Guest for ExportedModel<M> {
    fn describe() -> ModelInfo {
        M::describe()
    }

    fn discover(cursor: u32) -> Result<Page, String> {
        M::discover(cursor)
    }

    fn run(tests: Vec<SelectedTest>) {
        M::run(&tests);
    }
}
