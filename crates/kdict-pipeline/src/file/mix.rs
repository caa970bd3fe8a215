//! A default model, to the file's types and back.

use kernel_core::{Real, check};

use super::container::Tensors;
use super::parts::each;
use super::{Container, FileError, chain, expert, v2};
use crate::predictor::{Decision, Output};
use crate::{Choices, Member, Predictor, Share, Tuned, Validation};

pub(super) fn store<'a, T: Real>(
    file: &mut Tensors<'a>,
    Tuned { predictor, choices }: &'a Tuned<T>,
) -> v2::Mix {
    let member = |(index, (member, share)): (usize, (&'a Member<T>, &Share))| {
        let tensors = format!("members.{index}.");
        let chain = chain::store(file, &tensors, &member.chain);
        let expert = expert::store(file, tensors, &member.expert);
        let (scale, offsets, weight) = (member.scale.into(), member.offsets.clone(), member.weight);
        v2::Member {
            name: share.name.clone(),
            share: share.weight,
            chain,
            expert,
            scale,
            offsets,
            weight,
        }
    };
    let output = match predictor.output.clone() {
        Output::Classes(Decision { link, offsets, floors, costs, boosts, .. }) => {
            v2::Output::Classes { link: link.into(), offsets, floors, costs, boosts }
        }
        Output::Values { centre, unit, intervals } => {
            v2::Output::Values { centre, unit, intervals: intervals.into() }
        }
    };
    let Validation { samples, accuracy, brier, rmse, r2 } = choices.validation;
    let [accuracy, brier, rmse, r2] =
        [accuracy, brier, rmse, r2].map(|it| it.is_finite().then_some(it));
    v2::Mix {
        members: predictor.members().iter().zip(&choices.mix).enumerate().map(member).collect(),
        output,
        recall: predictor.recall.clone().map(Into::into),
        steps: each(choices.steps.clone()),
        validation: v2::Validation { samples, accuracy, brier, rmse, r2 },
        held_out: choices.held_out.into(),
        importances: choices.importances.clone(),
    }
}

/// The model for samples of `inputs` values and this many `classes`.
pub(super) fn restore<T: Real>(
    file: &Container,
    stored: v2::Mix,
    inputs: usize,
    classes: usize,
) -> Result<Tuned<T>, FileError> {
    let (mut members, mut shares) = (Vec::new(), Vec::new());
    for v2::Member { name, share, chain, expert, scale, offsets, weight } in stored.members {
        let expert = expert::restore(file, expert)?;
        members.push(Member {
            chain: chain::restore(file, inputs, chain)?,
            expert,
            scale: scale.into(),
            offsets,
            weight,
        });
        shares.push(Share { name, weight: share });
    }
    let output = match stored.output {
        v2::Output::Classes { link, offsets, floors, costs, boosts } => Output::Classes(Decision {
            labels: (0..classes).collect(),
            link: link.into(),
            offsets,
            floors,
            costs,
            boosts,
        }),
        v2::Output::Values { centre, unit, intervals } => {
            Output::Values { centre, unit, intervals: intervals.into() }
        }
    };
    let predictor = Predictor::new(members, output, stored.recall.map(Into::into))?;
    check::size("importances", inputs, stored.importances.as_ref().map_or(inputs, Vec::len))?;
    let v2::Validation { samples, accuracy, brier, rmse, r2 } = stored.validation;
    let [accuracy, brier, rmse, r2] = [accuracy, brier, rmse, r2].map(|it| it.unwrap_or(f64::NAN));
    let validation = Validation { samples, accuracy, brier, rmse, r2 };
    let choices =
        Choices::new(&predictor, shares, each(stored.steps), validation, stored.importances);
    Ok(Tuned { choices: Choices { held_out: stored.held_out.into(), ..choices }, predictor })
}
