//! Finds the page that a check is about.

use muster_pilot::SetupStep;
use muster_protocol::{
    evidence::Site,
    template::{Template, UnknownVariable},
};

use super::{Checked, Grader, Objection};
use crate::{
    engine::browsing::{Address, Destination, outside},
    model::config::Visit,
    store::blobs,
};

impl Grader<'_> {
    pub(super) async fn destination(&self, visit: Visit<'_>) -> Checked<Destination> {
        let address = match visit.site {
            Some(site) => self.snapshot(site).await?,
            None => self.admitted_url(visit.url.as_ref())?,
        };
        // Rendered first, so that a secret is never read as a template.
        let mut steps = visit.setup.to_vec();
        self.render(steps.iter_mut().flat_map(SetupStep::texts_mut))?;
        let setup = SetupStep::resolve(&steps).map_err(Objection::error)?;
        let outside =
            outside(&mut *self.pool.acquire().await?, self.plan, visit.self_contained).await?;
        Ok(Destination { address, setup, outside: outside.map_err(Objection::Error)? })
    }

    /// For templates that are held as plain strings.
    pub(super) fn render<'t>(
        &self,
        texts: impl IntoIterator<Item = &'t mut String>,
    ) -> Result<(), UnknownVariable> {
        for text in texts {
            *text = Template::from(text.as_str()).render(&self.variables)?;
        }
        Ok(())
    }

    fn admitted_url(&self, url: Option<&Template>) -> Checked<Address> {
        let url = url.map(|url| url.render(&self.variables)).transpose()?;
        match self.plan.origins.admit(&url.unwrap_or_default()) {
            Ok(url) => Ok(Address::Url(url)),
            Err((cause, remedy)) => Err(Objection::Error(format!("{cause}; {remedy}"))),
        }
    }

    async fn snapshot(&self, site: &Template) -> Checked<Address> {
        let digest = match self.evidence.sites.get(site) {
            Some(Site::Collected { snapshot, .. }) => *snapshot,
            Some(Site::Missing { reason }) => return Err(Objection::Failed(reason.clone())),
            None => return Err(Objection::uncollected(site.as_str())),
        };
        blobs::snapshot(&mut *self.pool.acquire().await?, digest)
            .await?
            .map(Address::Snapshot)
            .map_err(Objection::error)
    }
}
