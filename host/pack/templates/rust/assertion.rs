use teebox_sdk::prelude::*;

/// The tests run in this order, and share what `setup` made.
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
    fn pops_what_was_pushed(stack: &mut Vec<i32>) {
        stack.push(8);
        check_eq!(stack.pop(), Some(8));
    }
}
