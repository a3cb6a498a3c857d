-- One row per CDR-SB assessment at a diagnosis of MCI, whether or not an outcome followed.
create view mci_anchors_all as
select * from forecast_anchors();
