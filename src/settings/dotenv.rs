//! Reads a dotenv file so that a bad line costs only itself.
//!
//! dotenvy's error text quotes the value, so it is never shown.

/// Variables that would change which program runs, or load code into it.
const RESERVED: [&str; 6] = ["PATH", "PATHEXT", "IFS", "ENV", "BASH_ENV", "NODE_OPTIONS"];
const RESERVED_PREFIXES: [&str; 2] = ["LD_", "DYLD_"];
/// The most lines that one quoted value may span: enough for any private key.
const LONGEST_VALUE: usize = 200;

#[derive(Default)]
pub struct Dotenv {
    pub variables: Vec<(String, String)>,
    /// Line number and cause.
    pub problems: Vec<(usize, String)>,
}

pub fn parse(text: &str) -> Dotenv {
    let lines: Vec<&str> = text.lines().flat_map(|line| line.split('\r')).collect();
    let mut file = Dotenv::default();
    let mut index = 0;
    while index < lines.len() {
        let (number, line) = (index + 1, lines[index].trim());
        if line.is_empty() || line.starts_with('#') {
            index += 1;
            continue;
        }
        let spanning = lines_of_quoted_value(&lines[index..]);
        let whole = spanning.and_then(|count| Some((count, assignment(&lines[index..][..count].join("\n"), &file)?)));
        let (count, parsed) = whole.map_or_else(|| (1, assignment(line, &file)), |(count, pair)| (count, Some(pair)));
        index += count;
        match parsed {
            Some((name, _)) if is_reserved(&name) => {
                file.problems.push((number, format!("a dotenv file cannot set {name}; remove the line")));
            }
            Some(pair) => file.variables.push(pair),
            None => file.problems.push((number, cause(line).to_owned())),
        }
    }
    file
}

/// Parses one `NAME=value`, which may refer to the variables before it.
fn assignment(source: &str, earlier: &Dotenv) -> Option<(String, String)> {
    let mut input = String::new();
    if source.contains('$') {
        for (name, value) in earlier.variables.iter().filter(|(name, _)| source.contains(name.as_str())) {
            input += &format!("{name}='{}'\n", value.replace('\'', r"'\''"));
        }
    }
    input += &with_braces(source.trim());
    input.push('\n');
    dotenvy::from_read_iter(input.as_bytes()).last()?.ok()
}

/// Turns `$MY_NAME` into `${MY_NAME}`, since dotenvy ends a bare name at its first underscore.
fn with_braces(source: &str) -> String {
    let (mut result, mut rest, mut quote) = (String::new(), source.chars().peekable(), None);
    while let Some(c) = rest.next() {
        result.push(c);
        match (c, quote) {
            ('\'' | '"', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            (_, Some('\'')) => {}
            ('\\', _) => result.extend(rest.next()),
            ('$', _) if rest.peek().is_some_and(|c| c.is_ascii_alphabetic() || *c == '_') => {
                let name = std::iter::from_fn(|| rest.next_if(|c| c.is_ascii_alphanumeric() || *c == '_'));
                result += &format!("{{{}}}", name.collect::<String>());
            }
            _ => {}
        }
    }
    result
}

/// How many lines a value takes when it opens a quote that only a later line closes.
fn lines_of_quoted_value(lines: &[&str]) -> Option<usize> {
    let value = lines[0].split_once('=')?.1.trim_start();
    let quote = value.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    if value[1..].contains(quote) {
        return None;
    }
    let closing = lines.iter().take(LONGEST_VALUE).skip(1).position(|line| line.contains(quote))?;
    Some(closing + 2)
}

fn is_reserved(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    RESERVED.contains(&name.as_str()) || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn cause(line: &str) -> &'static str {
    let Some((name, value)) = line.split_once('=') else { return "it is not of the form NAME=value" };
    let name = name.trim().trim_start_matches("export ");
    if name.is_empty()
        || name.starts_with(|c: char| c.is_ascii_digit())
        || name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_')
    {
        "a name is letters, digits and _, and does not start with a digit"
    } else if value.contains('\\') {
        "the value has a backslash; put it in single quotes"
    } else if value.matches('\'').count() % 2 == 1 || value.matches('"').count() % 2 == 1 {
        "a quote is not closed; close it, or put the value in the other kind of quotes"
    } else if value.contains('$') {
        "the value has a $; write ${NAME} for a variable, or use single quotes"
    } else {
        "the value has a space; quote the value"
    }
}
