//! A Rust host for a Simple script: it supplies a function, calls one, and survives a trap.

use std::error::Error;

use seaway::simple::{Compiler, Value};

const SCRIPT: &str = r#"
{u8[~] -> int} price = "host";

val total = { u8[~] item, int[~] amounts ->
    int sum = 0;
    for (int i = 0; i < amounts#; i++)
        sum += amounts[i] * price(item);
    sys.io.p("priced ");
    sys.io.p(item);
    return sum;
};
"#;

fn price(arguments: &[Value]) -> Result<Value, String> {
    match arguments {
        [Value::Bytes(item)] if item == b"rope" => Ok(Value::Int(12)),
        _ => Err("that is not for sale".into()),
    }
}

fn report() -> Result<Vec<String>, Box<dyn Error>> {
    let program = Compiler::new().host_function("price", price).compile("shop.smp", SCRIPT)?;
    let mut instance = program.instance()?;
    instance.capture_output();
    instance.limit_memory(1 << 20);

    let order =
        |item: &str| match instance.call("total", &[item.into(), Value::Ints(vec![1, 2, 4])]) {
            Ok(total) => format!("{}: {total:?}", String::from_utf8_lossy(&instance.take_output())),
            Err(trap) => trap.to_string(),
        };
    Ok(["anchor", "rope"].map(order).into())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{}", report()?.join("\n"));
    Ok(())
}

#[test]
fn the_host_lives_on_after_a_trap() {
    let failure = "shop.smp:2:1: error: the host function 'price' failed: that is not for sale";
    assert_eq!(report().unwrap(), [failure, "priced rope: Int(84)"]);
}
