import random

import pytest

from paddock_core.errors import InputError
from paddock_maps.readers.read_track import read_tracks


def place_in(text):
    (track,) = read_tracks(text.replace("|", "\n").encode()).tracks
    return track.lats[-1], track.lons[-1]


@pytest.mark.parametrize(
    "form",
    [
        "Latitude ({N}),Longitude ({E})|{lat},{lon}",
        "lat_{N},lon_{E}|{lat},{lon}",
        "Lat{N},Lon{E}|{lat},{lon}",
        "Lat [°{N}],Lon [º{E}]|{lat},{lon}",
        "{North} latitude,Longitude (degrees {East})|{lat},{lon}",
        "Latitude - {North},Longitude - {East}|{lat},{lon}",
        "lat,lon|deg {N},deg {E}|{lat},{lon}",
        "lat,lon|{N} {lat},{E}{lon}",
        "lat,lon|{lat} {North},{lon}° {East}",
        "lat,lon|{North} {lat},{lon} deg {East}",
        "N/S,lat,E/W,lon|{N},{lat},{E},{lon}",
        "a,lat,b,lon|{North},{lat},{East},{lon}",
        "lat,dir,lon,dir|{lat},{N},{lon},{E}",
        "lat,lon,speed,NS,EW|{lat},{lon},3,{N},{E}",
        "Lat,Lat N/S,Lon,Lon E/W|{lat},{N},{lon},{E}",
        "GPSLatitudeRef,GPSLongitudeRef,GPSLatitude,GPSLongitude|{North},{East},{lat},{lon}",
        "lat hemisphere,latitude,lon hemisphere,longitude|{N},{lat},{E},{lon}",
    ],
)
def test_the_hemisphere_is_read_wherever_it_is_said(form):
    dice = random.Random(5)
    for _ in range(12):
        lat, lon = dice.uniform(-80, 80), dice.uniform(-179, 179)
        north, east = "South" if lat < 0 else "North", "West" if lon < 0 else "East"
        sides = {"N": north[0], "North": north, "E": east[0], "East": east}
        assert place_in(form.format(lat=abs(lat), lon=abs(lon), **sides)) == (lat, lon)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("Lat (S),Lon (W)|-33.4,-70.6", (-33.4, -70.6)),
        ("Lat (S),Lon (W)|n/a,n/a|33.4,70.6", (-33.4, -70.6)),
        ("lat,lon,lat_est,lon_est,status|33.4,70.6,1,2,none", (33.4, 70.6)),
        ("Lat (N),Lon (E)|-33.4,-70.6", (-33.4, -70.6)),
        ("Lat (+N/-S),Lon (west negative)|33.4,70.6", (33.4, 70.6)),
        ("Lat (-S),Lon (+W/-E)|33.4,70.6", (33.4, -70.6)),
        ("Latitud Sur,Longitud Oeste|33.4,70.6", (-33.4, -70.6)),
        ("südliche Breite,westliche Länge|33.4,70.6", (-33.4, -70.6)),
        ("남위,西経|33.4,70.6", (-33.4, -70.6)),
        ("Cart's latitude,lon_W84|33.4,70.6", (33.4, 70.6)),
        ("lat,lon (w.r.t. the datum)|33.4,70.6", (33.4, 70.6)),
        ("lat,lon,heading|33.4,70.6,W", (33.4, 70.6)),
        ("lat,lon,dir|33.4,70.6,N|33.4,70.6,W", (33.4, 70.6)),
        ("time (ns),lat,lon,hemisphere|12,33.4,70.6,Southern", (-33.4, 70.6)),
        ("gear,lat,lon|N,33.4,70.6", (33.4, 70.6)),
        ("lat,N/S,lon,E/W|-33.4,S,-70.6,W", (-33.4, -70.6)),
        ("lat,N/S,lon,E/W|0.1,N,0.1,E|0.1,S,0.1,W", (-0.1, -0.1)),
    ],
)
def test_other_letters_and_explained_signs_mirror_nothing(text, place):
    assert place_in(text) == place


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Lat (S),lon|33.4,1|-33.4,1", "line 3: the latitude '-33.4' may be north or south"),
        ("Lat (S),lon|33.4N,1", "may be north or south"),
        ("lat,N/S,lon|-33.4,N,1", "may be north or south"),
        ("lat,Lon (west positive)|1,-70.6", "may be east or west"),
        ("lat,Longitud (O)|33.4,70.6", r"east \(Ost\) or west"),
        ("lat,lon|33.4,70.6 O", r"east \(Ost\) or west"),
        ("lat,lon,dir|33.4,70.6,W", "'dir' may be the longitude's hemisphere, or something else"),
        ("lat,N/S,lon|1,S,2|1,S,2|1,,2", "line 4: the latitude '1' is neither north nor south"),
        ("lat,lon,hemisphere|33.4,70.6,SW", "'SW' under 'hemisphere' is no hemisphere"),
        ("lat,N/S,lon|33.4,S.,70.6", "'S.' under 'N/S' is no hemisphere"),
        ("lat,lon|33.4W,70.6S", "neither north nor south"),
    ],
)
def test_a_hemisphere_in_doubt_is_refused_with_both_readings(text, cause):
    with pytest.raises(InputError, match=cause):
        place_in(text)


@pytest.mark.parametrize(
    ("rows", "doubts"), [("33.4,70.6", 2), ("-33.4,70.6", 1), ("-3.4,-7.6", 0)]
)
def test_a_hemisphere_that_only_a_title_names_is_reported(rows, doubts):
    notes = read_tracks(f"Degrees south and west\nlat,lon\n{rows}".encode()).notes
    assert sum("though the title has the word" in note for note in notes) == doubts
