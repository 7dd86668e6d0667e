//! A matrix of weights in eight bits, which takes a quarter of the memory and half the time.

use rten_gemm::{
    GemmExecutor, GemmInputA, GemmInputB, GemmOptions, GemmResult, PackedBMatrix, QuantParams,
};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

/// With larger weights, the sums of pairs would overflow on processors that have only AVX2.
const LARGEST_WEIGHT: u8 = 63;
const LARGEST_INPUT: u8 = 127;

type Kernel = GemmExecutor<u8, i8, i32>;

/// Each row in whole steps, of which its largest number has `largest`, and each row's step.
/// Zero becomes `largest`, so that no number is negative.
fn in_steps(rows: &[f32], width: usize, largest: u8) -> (Vec<u8>, Vec<f32>) {
    let mut whole = Vec::with_capacity(rows.len());
    let step_of = |row: &[f32]| {
        let (least, most) = MinMax::new(row).dispatch();
        let step = most.max(-least).max(f32::EPSILON) / f32::from(largest);
        let (scale, zero) = (step.recip(), f32::from(largest) + 0.5);
        whole.extend(row.iter().map(|number| (number * scale + zero) as u8));
        step
    };
    let steps = rows.chunks_exact(width).map(step_of).collect();
    (whole, steps)
}

pub struct Linear {
    weights: PackedBMatrix<i8>,
    /// One for each output.
    steps: Vec<f32>,
    inputs: usize,
}

impl Linear {
    /// `weights` has a row of `inputs` numbers for each output.
    pub fn new(weights: &[f32], inputs: usize) -> Self {
        let (whole, steps) = in_steps(weights, inputs, LARGEST_WEIGHT);
        let signed: Vec<i8> =
            whole.into_iter().map(|it| it.wrapping_sub(LARGEST_WEIGHT).cast_signed()).collect();
        let matrix = Matrix::from_data([steps.len(), inputs], &signed[..]);
        Self { weights: Kernel::new().prepack_b(matrix.transposed()), steps, inputs }
    }

    /// A row of outputs for each row of inputs.
    pub fn apply(&self, rows: &[f32]) -> GemmResult<Vec<f32>> {
        let (whole, row_steps) = in_steps(rows, self.inputs, LARGEST_INPUT);
        let zero_point = &vec![LARGEST_INPUT; row_steps.len()];
        let mut sums = vec![0; row_steps.len() * self.steps.len()];
        Kernel::new().gemm(
            &mut sums,
            GemmInputA::Unpacked(Matrix::from_data([row_steps.len(), self.inputs], &whole[..])),
            GemmInputB::Packed(&self.weights),
            GemmOptions { a_quant: Some(QuantParams { zero_point }), ..Default::default() },
        )?;
        let mut outputs = Vec::with_capacity(sums.len());
        for (row, row_step) in sums.chunks_exact(self.steps.len()).zip(row_steps) {
            let scaled = |(sum, step): (&i32, &f32)| *sum as f32 * step * row_step;
            outputs.extend(row.iter().zip(&self.steps).map(scaled));
        }
        Ok(outputs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_near_the_exact_product_even_at_the_extremes() {
        let weights = [[2.0; 64], [-0.01; 64], [0.0; 64]].concat();
        let rows = [[3.0; 64], [-0.5; 64]].concat();
        let outputs = Linear::new(&weights, 64).apply(&rows).unwrap();
        for (output, exact) in outputs.into_iter().zip([384.0, -1.92, 0.0, -64.0, 0.32, 0.0]) {
            assert!((output - exact).abs() < 1e-3, "{output} is not {exact}");
        }
    }
}
