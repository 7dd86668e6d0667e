//! The meaning of a text.

/// A direction, at a byte for each dimension, so that 100,000 of them take about 40 MB.
#[derive(Clone)]
pub struct Vector {
    parts: Box<[i8]>,
    length: f32,
}

impl Vector {
    pub fn of(numbers: &[f32]) -> Self {
        let largest = numbers.iter().fold(f32::MIN_POSITIVE, |largest, it| it.abs().max(largest));
        Self::of_parts(numbers.iter().map(|it| (it / largest * 127.0).round() as i8).collect())
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self::of_parts(bytes.iter().map(|byte| byte.cast_signed()).collect())
    }

    fn of_parts(parts: Box<[i8]>) -> Self {
        let vector = Self { parts, length: 1.0 };
        Self { length: vector.cosine(&vector).sqrt().max(1.0), ..vector }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.parts.iter().map(|part| part.cast_unsigned()).collect()
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        let pairs = self.parts.iter().zip(&other.parts);
        let products = pairs.map(|(a, b)| i32::from(i16::from(*a) * i16::from(*b)));
        products.sum::<i32>() as f32 / (self.length * other.length)
    }
}
