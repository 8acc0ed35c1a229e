use teebox_sdk::prelude::*;

/// Each test runs in a fresh sandbox, after a `setup` of its own.
#[case]
mod tests {
    use super::*;

    #[setup]
    fn empty() -> Vec<i32> {
        Vec::new()
    }

    /// This comment describes the test in reports.
    #[test]
    fn pushes(stack: &mut Vec<i32>) {
        stack.push(7);
        check_eq!(stack.len(), 1);
    }

    #[test]
    fn starts_empty(stack: &mut Vec<i32>) {
        check!(stack.is_empty(), "found {stack:?}");
    }
}
