//! The language's text as a tree, with its names resolved. Every value is an integer of 64 bits.

/// The offset of something wrong, and what it is.
pub type Mistake = (usize, String);

pub struct Function<'a> {
    pub name: &'a str,
    pub params: usize,
    /// How many variables it has. The parameters are the first.
    pub variables: usize,
    pub body: Statements<'a>,
}

/// Each with its offset in the text.
pub type Statements<'a> = Vec<(usize, Statement<'a>)>;

pub enum Statement<'a> {
    Assign(Expression<'a>, Expression<'a>),
    Evaluate(Expression<'a>),
    If(Expression<'a>, Statements<'a>, Statements<'a>),
    While(Expression<'a>, Statements<'a>),
    Return(Expression<'a>),
}

pub enum Expression<'a> {
    Number(i64),
    Variable(usize),
    Element(Box<[Self; 2]>),
    Binary(&'a str, Box<[Self; 2]>),
    /// Of one of the program's functions, of `array` or of `print`.
    Call(&'a str, Vec<Self>),
}

/// The operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 5] = [
    &["==", "!=", "<", "<=", ">", ">="],
    &["&", "|", "^"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub fn parse(text: &str) -> Result<Vec<Function<'_>>, Mistake> {
    let mut parser = Parser { text, token: &text[..0], at: 0, scope: Vec::new(), variables: 0 };
    parser.advance();
    let mut functions = Vec::new();
    while !parser.token.is_empty() {
        parser.expect("fn")?;
        let name = parser.advance();
        parser.scope.clear();
        parser.variables = 0;
        let params = parser.list(|it| Ok(it.declare()))?.len();
        let body = parser.block()?;
        functions.push(Function { name, params, variables: parser.variables, body });
    }
    Ok(functions)
}

struct Parser<'a> {
    text: &'a str,
    token: &'a str,
    at: usize,
    scope: Vec<(&'a str, usize)>,
    variables: usize,
}

impl<'a> Parser<'a> {
    /// Gives the current token, and finds the next.
    fn advance(&mut self) -> &'a str {
        let mut rest = self.text[self.at + self.token.len()..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, after)| after.trim_start());
        }
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let mark = LEVELS.iter().flat_map(|level| level.iter()).filter(|it| rest.starts_with(**it));
        let length = mark.map(|it| it.len()).fold(word, usize::max).max(rest.ceil_char_boundary(1));
        self.at = self.text.len() - rest.len();
        std::mem::replace(&mut self.token, &rest[..length])
    }

    fn take(&mut self, token: &str) -> bool {
        self.token == token && !self.advance().is_empty()
    }

    fn expect(&mut self, token: &str) -> Result<(), Mistake> {
        if self.take(token) { Ok(()) } else { Err((self.at, format!("expected `{token}`"))) }
    }

    fn declare(&mut self) -> usize {
        let name = self.advance();
        self.scope.push((name, self.variables));
        self.variables += 1;
        self.variables - 1
    }

    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T, Mistake>) -> Result<Vec<T>, Mistake> {
        self.expect("(")?;
        let mut items = Vec::new();
        while self.token != ")" && (items.is_empty() || self.take(",")) {
            items.push(item(self)?);
        }
        self.expect(")").map(|()| items)
    }

    fn block(&mut self) -> Result<Statements<'a>, Mistake> {
        self.expect("{")?;
        let outside = self.scope.len();
        let mut statements = Vec::new();
        while !self.take("}") {
            statements.push((self.at, self.statement()?));
        }
        self.scope.truncate(outside);
        Ok(statements)
    }

    fn statement(&mut self) -> Result<Statement<'a>, Mistake> {
        let statement = if self.take("if") {
            let condition = self.expression(0)?;
            let then = self.block()?;
            let otherwise = if self.take("else") { self.block()? } else { Vec::new() };
            return Ok(Statement::If(condition, then, otherwise));
        } else if self.take("while") {
            return Ok(Statement::While(self.expression(0)?, self.block()?));
        } else if self.take("return") {
            Statement::Return(self.expression(0)?)
        } else {
            let left = if self.take("let") {
                Expression::Variable(self.declare())
            } else {
                self.expression(0)?
            };
            let is_place = matches!(left, Expression::Variable(_) | Expression::Element(_));
            if is_place && self.take("=") {
                Statement::Assign(left, self.expression(0)?)
            } else {
                Statement::Evaluate(left)
            }
        };
        self.expect(";").map(|()| statement)
    }

    fn expression(&mut self, level: usize) -> Result<Expression<'a>, Mistake> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.expression(level + 1)?;
        while operators.contains(&self.token) {
            left =
                Expression::Binary(self.advance(), Box::new([left, self.expression(level + 1)?]));
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression<'a>, Mistake> {
        let at = self.at;
        let token = self.advance();
        let mut operand = if token == "(" {
            let inner = self.expression(0)?;
            self.expect(")").map(|()| inner)?
        } else if let Ok(number) = token.parse() {
            Expression::Number(number)
        } else if self.token == "(" {
            Expression::Call(token, self.list(|it| it.expression(0))?)
        } else {
            let found = self.scope.iter().rfind(|(name, _)| *name == token);
            Expression::Variable(found.ok_or_else(|| (at, format!("`{token}` is not defined")))?.1)
        };
        while self.take("[") {
            operand = Expression::Element(Box::new([operand, self.expression(0)?]));
            self.expect("]")?;
        }
        Ok(operand)
    }
}
