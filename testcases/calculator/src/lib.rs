//! Under the assertion model the tests run in order and share the fixture, so each goes on from the one before.

use teebox_sdk::prelude::*;

#[derive(Debug, PartialEq)]
enum Refusal {
    DivisionByZero,
    Overflow,
    UnknownKey(char),
}

#[derive(Default)]
struct Calculator {
    total: i64,
    earlier: Vec<i64>,
}

impl Calculator {
    fn press(&mut self, key: char, operand: i64) -> Result<i64, Refusal> {
        let total = match key {
            '+' => self.total.checked_add(operand),
            '-' => self.total.checked_sub(operand),
            '*' => self.total.checked_mul(operand),
            '/' if operand == 0 => return Err(Refusal::DivisionByZero),
            '/' => self.total.checked_div(operand),
            _ => return Err(Refusal::UnknownKey(key)),
        };
        let total = total.ok_or(Refusal::Overflow)?;
        self.earlier.push(std::mem::replace(&mut self.total, total));
        Ok(total)
    }

    fn undo(&mut self) -> Option<i64> {
        self.total = self.earlier.pop()?;
        Some(self.total)
    }
}

#[case]
mod calculator {
    use super::*;

    #[setup]
    fn switch_on() -> Calculator {
        Calculator::default()
    }

    #[teardown]
    fn switch_off(calculator: Calculator) {
        log!("the last total was {}", calculator.total);
    }

    /// Each row works on the total of the row before.
    #[test]
    #[row(adds: '+', 12, 12)]
    #[row(subtracts: '-', 5, 7)]
    #[row(multiplies: '*', 6, 42)]
    #[row(rounds_towards_zero: '/', -4, -10)]
    fn computes(calculator: &mut Calculator, key: char, operand: i64, total: i64) {
        check_eq!(calculator.press(key, operand), Ok(total));
    }

    /// A refused key leaves the total as it was.
    #[test]
    fn refuses(calculator: &mut Calculator) {
        calculator.press('+', 100).ok();
        let total = calculator.total;
        check_eq!(calculator.press('/', 0), Err(Refusal::DivisionByZero));
        check_eq!(calculator.press('*', i64::MAX), Err(Refusal::Overflow));
        check_eq!(calculator.press('%', 2), Err(Refusal::UnknownKey('%')));
        check_eq!(calculator.total, total);
    }

    /// Undoing every step leads back to zero.
    #[test]
    fn undoes(calculator: &mut Calculator) {
        require!(calculator.press('+', 1).is_ok());
        let totals: Vec<i64> = std::iter::from_fn(|| calculator.undo()).collect();
        log!("went back through {totals:?}");
        check_eq!(totals.last(), Some(&0));
    }
}
