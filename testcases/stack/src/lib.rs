//! Under the xUnit model each test has a fresh instance and a fresh fixture.

use teebox_sdk::prelude::*;

const CAPACITY: usize = 8;

/// Each value lies beside the least value at or below it.
#[derive(Default)]
struct Stack(Vec<(i32, i32)>);

impl Stack {
    fn push(&mut self, value: i32) {
        assert!(self.0.len() < CAPACITY, "the stack is full");
        self.0.push((value, self.least().map_or(value, |least| least.min(value))));
    }

    fn pop(&mut self) -> Option<i32> {
        self.0.pop().map(|(value, _)| value)
    }

    fn least(&self) -> Option<i32> {
        self.0.last().map(|(_, least)| *least)
    }
}

#[case]
mod stack {
    use super::*;

    #[setup]
    fn empty() -> Stack {
        Stack::default()
    }

    #[test]
    fn starts_empty(stack: &mut Stack) {
        check_eq!(stack.pop(), None);
        check_eq!(stack.least(), None);
    }

    /// The last value in is the first one out.
    #[test]
    fn pops_in_reverse(stack: &mut Stack) -> Result {
        stack.push(1);
        stack.push(2);
        check_eq!(stack.pop().ok_or("the stack lost its top")?, 2);
        check_eq!(stack.pop(), Some(1));
        Ok(())
    }

    #[test]
    #[should_panic(expected = "the stack is full")]
    fn refuses_one_too_many(stack: &mut Stack) {
        (0..=CAPACITY).for_each(|_| stack.push(0));
    }

    mod least {
        use super::*;

        #[test]
        #[row(rising: &[1, 2, 3], 1)]
        #[row(falling: &[3, 2, 1], 1)]
        #[row(negative: &[0, -7, 5], -7)]
        fn after_pushes(stack: &mut Stack, values: &[i32], least: i32) {
            values.iter().for_each(|&value| stack.push(value));
            check_eq!(stack.least(), Some(least));
        }

        /// Popping brings back the least value of what remains.
        #[test]
        #[rows(CAPACITY, name = |pops| format!("pops_{pops}"))]
        fn after(stack: &mut Stack, pops: usize) {
            let values = [5, 3, 8, 3, 1, 9, -2, 4];
            values.iter().for_each(|&value| stack.push(value));
            for _ in 0..pops {
                require!(stack.pop().is_some());
            }
            check_eq!(stack.least(), values[..CAPACITY - pops].iter().copied().min());
        }
    }
}
