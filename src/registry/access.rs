use async_trait::async_trait;
use jiff::Timestamp;

use crate::model::{Policy, Result, Role, Secret, SkillId, Token, TokenName};

#[derive(Clone, Debug, PartialEq)]
pub struct NewToken {
    pub name: TokenName,
    /// Absent for a link.
    pub role: Option<Role>,
    pub expire_time: Option<Timestamp>,
}

/// The project's tokens, and its skills' policies. All of it takes the admin role.
#[async_trait]
pub trait Access: Send + Sync {
    /// The secret is shown this once.
    async fn create_token(&self, token: NewToken) -> Result<(Token, Secret)>;

    async fn tokens(&self) -> Result<Vec<Token>>;

    async fn revoke_token(&self, name: &TokenName) -> Result<()>;

    async fn policy(&self, skill: &SkillId) -> Result<Policy>;

    /// Replaces the whole policy.
    async fn set_policy(&self, skill: &SkillId, policy: Policy) -> Result<Policy>;
}
