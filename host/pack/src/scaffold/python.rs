//! The files of a new case in Python.

use super::service::Imports;
use super::{NewFiles, call};
use teebox_core::Diagnostic;

pub fn files(model: &str, imports: Option<&Imports>) -> Result<NewFiles, Diagnostic> {
    if model == "reference" {
        return Err(Diagnostic::new("a Python case holds unittest tests, which the reference model does not run")
            .with_remedy("use --model xunit"));
    }
    let source = match imports {
        None => include_str!("../../templates/python/suite.py.in").to_owned(),
        Some(imports) => {
            let (import, call) = call::in_python(imports);
            let template = include_str!("../../templates/python/service_suite.py.in");
            template.replace("IMPORT", &import).replace("CALL", &call).replace("SERVICE_PATH", &imports.path)
        }
    };
    Ok(NewFiles::from([("test_case.py".to_owned(), source)]))
}
