//! The cookbook and the skills say only what the server does.

use super::*;

/// Runs the page from top to bottom: `$` is a command, `→` a tool call, `←` part of its result.
#[test]
fn every_call_in_the_cookbook_gives_the_result_shown() {
    let fuin = fuin_tests::cli!();
    let (mut agent, mut result, mut id, mut checked) = (None, Value::Null, String::new(), 0);
    for line in include_str!("../../../../docs/cookbook.md").lines() {
        if let Some(server) = line.strip_prefix("$ fuin mcp ") {
            agent = Some(Agent::start(&fuin, server));
        } else if let Some(command) = line.strip_prefix("$ fuin ") {
            fuin.text(command);
        } else if let Some(call) = line.strip_prefix("→ ") {
            let (tool, arguments) = call.split_once(' ').unwrap();
            let arguments = serde_json::from_str(&arguments.replace("<id>", &id)).unwrap();
            result = agent.as_mut().unwrap().call(tool, arguments).data;
            id = result["id"].as_str().map_or(id, String::from);
        } else if let Some(shown) = line.strip_prefix("← ") {
            let shown = serde_json::from_str(&shown.replace("<id>", &id)).unwrap();
            assert!(
                includes(&result, &shown),
                "the page shows {shown}, and the result is {result}"
            );
            checked += 1;
        }
    }
    assert!(checked >= 15);
}

fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(name, part)| includes(&whole[name], part))
        }
        (Value::Array(all), Value::Array(parts)) => {
            all.len() == parts.len()
                && all.iter().zip(parts).all(|(whole, part)| includes(whole, part))
        }
        _ => whole == part,
    }
}

#[test]
fn every_tool_and_field_that_a_skill_names_exists() {
    let desk = Desk::with_budget("1USD");
    let listed = json!(Agent::new(&desk.fuin, "bot").0.tools().unwrap()).to_string();
    let skills = [
        include_str!("../../../../skills/fuin-spending/SKILL.md"),
        include_str!("../../../../skills/fuin-notes/SKILL.md"),
    ];
    let quoted = skills.iter().flat_map(|skill| skill.split('`').skip(1).step_by(2));
    let is_name = |word: &&str| word.starts_with(char::is_lowercase) && !word.contains([' ', '*']);
    for name in quoted.filter(is_name) {
        assert!(listed.contains(&format!("\"{name}\"")), "{name}");
    }
}
