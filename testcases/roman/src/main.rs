//! Checks a conversion to Roman numerals, and prints the results as TAP. It needs the model in `models/tap`.

const VALUES: [u32; 13] = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
const SIGNS: [&str; 13] = ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"];

fn roman(mut number: u32) -> String {
    let mut numeral = String::new();
    for (value, sign) in VALUES.into_iter().zip(SIGNS) {
        numeral += &sign.repeat((number / value) as usize);
        number %= value;
    }
    numeral
}

fn main() {
    let points = [(3, "III"), (14, "XIV"), (90, "XC"), (1994, "MCMXCIV"), (3999, "MMMCMXCIX")];
    println!("TAP version 14\n1..{}", points.len());
    for (point, (number, expected)) in (1..).zip(points) {
        match roman(number) {
            numeral if numeral == expected => println!("ok {point} - {number} is {expected}"),
            numeral => println!("not ok {point} - {number} is {expected}\n# got {numeral}"),
        }
    }
}
