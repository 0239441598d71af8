//! The numbers that LSMR keeps for one right-hand side. The names are those of Fong and Saunders, and
//! a cycle starts from a residual of unit length.

/// The coefficients of an iteration's updates: `h̄ ← h − turn·h̄`, `x ← x + step·h̄`, `h ← v − back·h`.
#[derive(Clone, Copy, Default)]
pub(super) struct Updates {
    pub turn: f64,
    pub step: f64,
    pub back: f64,
}

pub(super) struct Recurrence {
    /// The length of the last right vector before it was normalised.
    pub alpha: f64,
    alpha_bar: f64,
    rho: f64,
    rho_bar: f64,
    /// The cosine and the sine of the second factorisation's last rotation.
    rotation: [f64; 2],
    zeta: f64,
    zeta_bar: f64,
    residual: ResidualNorm,
}

/// A third factorisation, which tells the residual's norm.
struct ResidualNorm {
    beta_double_dot: f64,
    beta_dot: f64,
    rho_dot: f64,
    tau_tilde: f64,
    theta_tilde: f64,
    value: f64,
}

/// The cosine, the sine and the length.
fn rotation(along: f64, across: f64) -> [f64; 3] {
    let length = along.hypot(across);
    [along / length, across / length, length]
}

impl Recurrence {
    pub fn new(alpha: f64) -> Self {
        let residual = ResidualNorm {
            beta_double_dot: 1.0,
            beta_dot: 0.0,
            rho_dot: 1.0,
            tau_tilde: 0.0,
            theta_tilde: 0.0,
            value: 1.0,
        };
        Self {
            alpha,
            alpha_bar: alpha,
            rho: 1.0,
            rho_bar: 1.0,
            rotation: [1.0, 0.0],
            zeta: 0.0,
            zeta_bar: alpha,
            residual,
        }
    }

    /// The estimates of `‖r‖` and `‖Aᴴ·r‖`.
    pub fn norms(&self) -> [f64; 2] {
        [self.residual.value, self.zeta_bar.abs()]
    }

    /// Takes the lengths of the next left and right vectors.
    pub fn advance(&mut self, beta: f64, alpha: f64) -> Updates {
        let [cosine, sine, rho] = rotation(self.alpha_bar, beta);
        let (theta, theta_bar) = (sine * alpha, self.rotation[1] * rho);
        let [cosine_bar, sine_bar, rho_bar] = rotation(self.rotation[0] * rho, theta);
        let zeta = cosine_bar * self.zeta_bar;
        let turn = theta_bar / self.rho * (rho / self.rho_bar);
        self.residual.advance([cosine, sine], [theta_bar, rho_bar], [self.zeta, zeta]);
        (self.alpha, self.alpha_bar, self.rho, self.rho_bar) =
            (alpha, cosine * alpha, rho, rho_bar);
        (self.rotation, self.zeta, self.zeta_bar) =
            ([cosine_bar, sine_bar], zeta, -sine_bar * self.zeta_bar);
        Updates { turn, step: zeta / rho / rho_bar, back: theta / rho }
    }
}

impl ResidualNorm {
    fn advance(
        &mut self,
        [cosine, sine]: [f64; 2],
        [theta_bar, rho_bar]: [f64; 2],
        [last_zeta, zeta]: [f64; 2],
    ) {
        let beta_hat = cosine * self.beta_double_dot;
        self.beta_double_dot *= -sine;
        let [cosine, sine, rho_tilde] = rotation(self.rho_dot, theta_bar);
        self.tau_tilde = (last_zeta - self.theta_tilde * self.tau_tilde) / rho_tilde;
        (self.theta_tilde, self.rho_dot) = (sine * rho_bar, cosine * rho_bar);
        self.beta_dot = cosine * beta_hat - sine * self.beta_dot;
        let tau_dot = (zeta - self.theta_tilde * self.tau_tilde) / self.rho_dot;
        self.value = (self.beta_dot - tau_dot).hypot(self.beta_double_dot);
    }
}
