//! Lua strips a chunk of all its debug information or none. An error needs the file and the line, but the names of
//! variables are a third of the time that loading takes.

/// Lua 5.4's signature, sizes and test numbers, and the count of the main function's upvalues.
const HEADER_BYTES: usize = 32;

/// The chunk without the names of locals and upvalues.
pub fn only(chunk: &[u8]) -> Vec<u8> {
    assert!(chunk.starts_with(b"\x1bLua\x54"), "this knows only the format of Lua 5.4");
    let mut copy = Copy { rest: chunk, out: Vec::new() };
    copy.bytes(HEADER_BYTES);
    copy.function();
    assert!(copy.rest.is_empty());
    copy.out
}

struct Copy<'a> {
    rest: &'a [u8],
    out: Vec<u8>,
}

impl Copy<'_> {
    fn bytes(&mut self, count: usize) {
        self.out.extend(self.rest.split_off(..count).expect("a whole chunk"));
    }

    /// Seven bits to a byte. The high bit marks the last.
    fn number(&mut self) -> usize {
        let length = self.rest.iter().take_while(|byte| **byte < 0x80).count() + 1;
        let number = self.rest[..length].iter().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f));
        self.bytes(length);
        number
    }

    fn numbers(&mut self, count: usize) {
        for _ in 0..count {
            self.number();
        }
    }

    fn string(&mut self) {
        let size = self.number();
        self.bytes(size.saturating_sub(1));
    }

    fn list(&mut self, item: impl Fn(&mut Self)) {
        (0..self.number()).for_each(|_| item(self));
    }

    fn constant(&mut self) {
        let kind = self.rest[0] & 0xf;
        self.bytes(1);
        match kind {
            3 => self.bytes(8),
            4 => self.string(),
            _ => {}
        }
    }

    fn function(&mut self) {
        // Its source, first and last line, and shape.
        self.string();
        self.numbers(2);
        self.bytes(3);
        // Its instructions, constants, upvalues and inner functions.
        self.list(|copy| copy.bytes(4));
        self.list(Self::constant);
        self.list(|copy| copy.bytes(3));
        self.list(Self::function);
        // Its relative and absolute line numbers.
        self.list(|copy| copy.bytes(1));
        self.list(|copy| copy.numbers(2));

        let kept = self.out.len();
        self.list(|copy| {
            copy.string();
            copy.numbers(2);
        });
        self.list(Self::string);
        // Two empty lists take their place.
        self.out.splice(kept.., [0x80, 0x80]);
    }
}
