//! The elements of a configuration that go to a model.

use super::Config;
use super::parse::ELEMENTS;
use crate::Diagnostic;
use crate::xml::{Element, any_text};

/// A model, and the elements that it reads from configurations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModelForms {
    pub model: String,
    pub forms: Vec<SettingForm>,
}

/// An element, with the names of its attributes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SettingForm {
    pub name: String,
    pub required: Vec<String>,
    pub optional: Vec<String>,
}

impl Config {
    /// Refuses an element that is named after none of `models`, or holds what its model does not read. Forms are needed
    /// only for the models that [`Config::model_elements`] name.
    pub fn check_model_elements(&self, models: &[ModelForms]) -> Result<(), Diagnostic> {
        for element in &self.model_elements {
            let Some(ModelForms { forms, .. }) = models.iter().find(|known| known.model == element.name) else {
                let names = models.iter().map(|known| known.model.as_str());
                return Err(element.unknown(&ELEMENTS.iter().copied().chain(names).collect::<Vec<_>>()));
            };
            element.allow(&[], &forms.iter().map(|form| form.name.as_str()).collect::<Vec<_>>())?;
            for child in &element.children {
                forms.iter().filter(|form| form.name == child.name).try_for_each(|form| form.check(child))?;
            }
        }
        Ok(())
    }

    /// The children of the elements that are named after `model`, in order.
    pub fn model_settings<'a>(&'a self, model: &'a str) -> impl Iterator<Item = &'a Element> {
        self.model_elements.iter().filter(move |element| element.name == model).flat_map(|element| &element.children)
    }
}

impl SettingForm {
    fn check(&self, element: &Element) -> Result<(), Diagnostic> {
        element.allow(&self.required.iter().chain(&self.optional).map(String::as_str).collect::<Vec<_>>(), &[])?;
        self.required.iter().try_for_each(|name| element.required(name, any_text).map(drop))
    }
}
