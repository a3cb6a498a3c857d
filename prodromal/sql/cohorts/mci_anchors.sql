-- One row per CDR-SB assessment at a diagnosis of MCI that has another 18 to 30 months later,
-- both ends included. The one nearest 24 months gives the change.
create view mci_anchors as
select * from mci_anchors_all
where outcome_date is not null;
