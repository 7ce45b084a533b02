//! Drops the names of local variables from Lua 5.4 bytecode, since loading them is a third of loading a script.
//! Lua's own stripping would drop the line numbers too, and errors need those. The format is that of `ldump.c`.

/// The signature, the checks of the number formats, and the main function's count of upvalues.
const HEADER: usize = 32;

pub fn without_names(bytecode: &[u8]) -> Vec<u8> {
    let mut copier = Copier { input: bytecode, at: HEADER, copied: 0, output: Vec::new() };
    copier.function();
    assert_eq!(copier.at, bytecode.len(), "this is not Lua 5.4 bytecode");
    copier.output
}

struct Copier<'a> {
    input: &'a [u8],
    at: usize,
    /// How much of the input has been copied or dropped.
    copied: usize,
    output: Vec<u8>,
}

impl Copier<'_> {
    fn function(&mut self) {
        self.string(); // source
        self.numbers(2); // first and last line
        self.at += 3; // parameters, varargs, stack size
        self.list(|this| this.at += 4); // instructions
        self.list(Self::constant);
        self.list(|this| this.at += 3); // upvalues
        self.list(Self::function);
        self.list(|this| this.at += 1); // relative lines
        self.list(|this| this.numbers(2)); // absolute lines

        self.output.extend(&self.input[self.copied..self.at]);
        self.list(|this| {
            this.string();
            this.numbers(2);
        });
        self.list(Self::string);
        self.copied = self.at;
        // In place of the locals and the upvalues' names, two empty lists.
        self.output.extend([0x80, 0x80]);
    }

    fn constant(&mut self) {
        self.at += 1;
        match self.input[self.at - 1] {
            3 | 19 => self.at += 8,
            4 | 20 => self.string(),
            _ => {}
        }
    }

    fn list(&mut self, item: fn(&mut Self)) {
        (0..self.number()).for_each(|_| item(self));
    }

    fn string(&mut self) {
        self.at += self.number().saturating_sub(1);
    }

    fn numbers(&mut self, count: usize) {
        (0..count).for_each(|_| _ = self.number());
    }

    /// Seven bits a byte, highest first; the last byte has its top bit set.
    fn number(&mut self) -> usize {
        let mut value = 0;
        loop {
            let byte = self.input[self.at];
            (self.at, value) = (self.at + 1, value << 7 | usize::from(byte & 0x7f));
            if byte >= 0x80 {
                return value;
            }
        }
    }
}
