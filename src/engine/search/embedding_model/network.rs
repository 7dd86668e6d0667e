//! ModernBERT, from tokens to the state of the first, on rten's kernels.

use std::io;

use rayon::prelude::*;
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, GemmResult};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::prelude::*;
use rten_tensor::{Matrix, NdTensorView};
use rten_vecmath::{Gelu, Silu, Softmax, Sum, SumSquareSub};

use super::linear::Linear;
use super::weights::Weights;

const HEADS: usize = 12;
/// Every third layer attends to all tokens, and the others to those that are this near.
const GLOBAL_EVERY: usize = 3;
const LOCAL_REACH: usize = 64;

#[derive(Clone, Copy)]
pub enum Activation {
    Gelu,
    Silu,
}

/// What the model's `config.json` says.
#[derive(Clone, Copy)]
pub struct Shape {
    pub layers: usize,
    pub width: usize,
    pub inner: usize,
    pub activation: Activation,
    pub global_theta: f32,
    pub local_theta: f32,
    pub epsilon: f32,
}

struct Layer {
    /// The first layer has none.
    attention_norm: Option<Vec<f32>>,
    attention_in: Linear,
    attention_out: Linear,
    mlp_norm: Vec<f32>,
    mlp_in: Linear,
    mlp_out: Linear,
}

pub struct Network {
    shape: Shape,
    /// The tokens' embeddings are most of the file, and stay in it.
    weights: Weights,
    first_norm: Vec<f32>,
    layers: Vec<Layer>,
    last_norm: Vec<f32>,
}

impl Layer {
    fn load(
        weights: &Weights,
        number: usize,
        Shape { width, inner, .. }: Shape,
    ) -> io::Result<Self> {
        let read = |name, count| weights.read(&format!("layers.{number}.{name}.weight"), 0..count);
        let linear = |name, inputs, outputs| {
            read(name, inputs * outputs).map(|weights| Linear::new(&weights, inputs))
        };
        Ok(Self {
            attention_norm: (number > 0).then(|| read("attn_norm", width)).transpose()?,
            attention_in: linear("attn.Wqkv", width, 3 * width)?,
            attention_out: linear("attn.Wo", width, width)?,
            mlp_norm: read("mlp_norm", width)?,
            mlp_in: linear("mlp.Wi", width, 2 * inner)?,
            mlp_out: linear("mlp.Wo", inner, width)?,
        })
    }
}

fn add(states: &mut [f32], changes: &[f32]) {
    states.iter_mut().zip(changes).for_each(|(state, change)| *state += change);
}

fn product(left: Matrix, right: Matrix, alpha: f32) -> GemmResult<Vec<f32>> {
    let mut output = vec![0.0; left.size(0) * right.size(1)];
    let (left, right) = (GemmInputA::Unpacked(left), GemmInputB::Unpacked(right));
    let options = GemmOptions { alpha, ..Default::default() };
    GemmExecutor::<f32>::new().gemm(&mut output, left, right, options).map(|()| output)
}

/// For each token, the sine and cosine by which each pair of a head's numbers is turned.
fn rotations(tokens: usize, head: usize, theta: f32) -> Vec<Vec<(f32, f32)>> {
    let speeds = (0..head / 2).map(|pair| theta.powf(-2.0 * pair as f32 / head as f32));
    let speeds: Vec<f32> = speeds.collect();
    let at = |place: usize| speeds.iter().map(|speed| (place as f32 * speed).sin_cos()).collect();
    (0..tokens).map(at).collect()
}

impl Network {
    pub fn load(weights: Weights, shape: Shape) -> io::Result<Self> {
        let layers = (0..shape.layers).into_par_iter().map(|at| Layer::load(&weights, at, shape));
        Ok(Self {
            shape,
            layers: layers.collect::<io::Result<_>>()?,
            first_norm: weights.read("embeddings.norm.weight", 0..shape.width)?,
            last_norm: weights.read("final_norm.weight", 0..shape.width)?,
            weights,
        })
    }

    pub fn run(&self, tokens: &[u32]) -> io::Result<Vec<f32>> {
        let width = self.shape.width;
        let mut states = Vec::with_capacity(tokens.len() * width);
        for start in tokens.iter().map(|token| *token as usize * width) {
            states.extend(
                self.weights.read("embeddings.tok_embeddings.weight", start..start + width)?,
            );
        }
        let states = self.through_layers(self.normalised(&states, &self.first_norm));
        Ok(self.normalised(&states.map_err(io::Error::other)?, &self.last_norm))
    }

    fn through_layers(&self, mut states: Vec<f32>) -> GemmResult<Vec<f32>> {
        let Shape { width, global_theta, local_theta, .. } = self.shape;
        let tokens = states.len() / width;
        let [global, local] =
            [global_theta, local_theta].map(|theta| rotations(tokens, width / HEADS, theta));
        for (number, layer) in self.layers.iter().enumerate() {
            let mut projected = match &layer.attention_norm {
                Some(norm) => layer.attention_in.apply(&self.normalised(&states, norm))?,
                None => layer.attention_in.apply(&states)?,
            };
            let is_global = number % GLOBAL_EVERY == 0;
            self.rotate(&mut projected, if is_global { &global } else { &local });
            // In the end only the first token counts.
            if number + 1 == self.layers.len() {
                states.truncate(width);
            }
            let reach = if is_global { tokens } else { LOCAL_REACH };
            let attended = self.attend(&projected, states.len() / width, reach)?;
            add(&mut states, &layer.attention_out.apply(&attended)?);
            let widened = layer.mlp_in.apply(&self.normalised(&states, &layer.mlp_norm))?;
            add(&mut states, &layer.mlp_out.apply(&self.gated(widened))?);
        }
        Ok(states)
    }

    fn normalised(&self, rows: &[f32], scales: &[f32]) -> Vec<f32> {
        let Shape { width, epsilon, .. } = self.shape;
        let mut all = Vec::with_capacity(rows.len());
        for row in rows.chunks_exact(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let factor = (variance + epsilon).sqrt().recip();
            all.extend(row.iter().zip(scales).map(|(it, scale)| (it - mean) * factor * scale));
        }
        all
    }

    /// Each token has its queries, then its keys, then its values. The first two are turned.
    fn rotate(&self, projected: &mut [f32], rotations: &[Vec<(f32, f32)>]) {
        let width = self.shape.width;
        for (token, angles) in projected.chunks_exact_mut(3 * width).zip(rotations) {
            for head in token[..2 * width].chunks_exact_mut(width / HEADS) {
                let (firsts, seconds) = head.split_at_mut(angles.len());
                for ((a, b), (sine, cosine)) in firsts.iter_mut().zip(seconds).zip(angles) {
                    (*a, *b) = (*a * cosine - *b * sine, *b * cosine + *a * sine);
                }
            }
        }
    }

    /// For the first `asking` tokens.
    fn attend(&self, projected: &[f32], asking: usize, reach: usize) -> GemmResult<Vec<f32>> {
        let (width, size) = (self.shape.width, self.shape.width / HEADS);
        let tokens = projected.len() / (3 * width);
        let projected = NdTensorView::from_data([tokens, 3, HEADS, size], projected);
        let of_head = |head: usize| {
            let [queries, keys, values] = [0, 1, 2].map(|part| projected.slice((.., part, head)));
            let scale = (size as f32).sqrt().recip();
            let mut scores = product(queries.slice(..asking), keys.transposed(), scale)?;
            for (place, row) in scores.chunks_exact_mut(tokens).enumerate() {
                let near = place.saturating_sub(reach)..tokens.min(place + reach + 1);
                row[..near.start].fill(0.0);
                row[near.end..].fill(0.0);
                Softmax::new_mut(&mut row[near]).dispatch();
            }
            product(Matrix::from_data([asking, tokens], &scores[..]), values, 1.0)
        };
        let heads = (0..HEADS).into_par_iter().map(of_head).collect::<GemmResult<Vec<_>>>()?;
        let mut joined = Vec::with_capacity(asking * width);
        for start in (0..asking).map(|token| token * size) {
            heads.iter().for_each(|head| joined.extend_from_slice(&head[start..start + size]));
        }
        Ok(joined)
    }

    /// The second half of each row is the gate of its first.
    fn gated(&self, mut widened: Vec<f32>) -> Vec<f32> {
        let Shape { inner, activation, .. } = self.shape;
        let mut all = Vec::with_capacity(widened.len() / 2);
        for row in widened.chunks_exact_mut(2 * inner) {
            let (inputs, gates) = row.split_at_mut(inner);
            match activation {
                Activation::Gelu => Gelu {}.map_mut(inputs),
                Activation::Silu => Silu {}.map_mut(inputs),
            }
            all.extend(inputs.iter().zip(&*gates).map(|(input, gate)| input * gate));
        }
        all
    }
}
